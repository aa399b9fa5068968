// A change without the lists of what it did, which can be long.
{.seq, .recorded_at, .imported_at, .operation, .key, .actor, .cause, .causes, .reason, .hash, .previous_hash}
