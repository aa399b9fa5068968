UNWIND $uids AS uid
MATCH (n:Event {uid: uid})
RETURN n {.id, .occurred_at, .recorded_from, .recorded_to} AS node
