// Without the lists of what each did, which can be long.
UNWIND $uids AS uid
MATCH (n:Change {uid: uid})
RETURN n {.seq, .recorded_at, .imported_at, .operation, .key, .actor, .cause, .causes,
  .reason, .hash, .previous_hash} AS node
