UNWIND $rows AS uid
MATCH (:$$1 {uid: uid})-[r]->()
DELETE r
