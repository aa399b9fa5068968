MATCH (n:Change {idempotency: $idempotency})
RETURN properties(n) AS node
