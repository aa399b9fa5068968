// Change n, without what only verification and the search index read.
n {.uid, .seq, .recorded_at, .imported_at, .operation, .key, .actor, .cause, .causes, .reason, .hash, .previous_hash,
  .outcome}
