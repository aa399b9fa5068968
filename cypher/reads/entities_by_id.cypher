UNWIND $uids AS uid
MATCH (e:Entity {uid: uid})
RETURN e {.id, .first_name, .recorded_from, .states} AS node
