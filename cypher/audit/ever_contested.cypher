// The claims behind a predicate's versions that were ever marked with $word.
MATCH (v:Knowledge)
WHERE v.key > $after AND v.key < $before AND v.marks CONTAINS $word
MATCH (v)-[:SUPPORTED_BY]->(n:Claim)
RETURN DISTINCT n.uid AS uid
