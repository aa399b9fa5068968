MATCH (k:ApiKey {id: $id})
SET k += $changes
RETURN properties(k) AS node
