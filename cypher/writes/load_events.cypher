UNWIND $uids AS uid
MATCH (n:Event {uid: uid})
RETURN n {.id, .author, .occurred_at, .recorded_from, .recorded_to} AS node
