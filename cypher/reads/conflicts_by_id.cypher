UNWIND $uids AS uid
MATCH (n:Conflict {uid: uid})
RETURN properties(n) AS node
