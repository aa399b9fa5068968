UNWIND $rows AS uid
MATCH (n:$$1 {uid: uid})
DETACH DELETE n
