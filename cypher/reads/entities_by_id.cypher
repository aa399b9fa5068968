UNWIND $uids AS uid
MATCH (e:Entity {uid: uid})
RETURN e @entity AS node
