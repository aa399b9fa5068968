UNWIND $uids AS uid
MATCH (n:Job {uid: uid})
RETURN properties(n) AS node
