MATCH (k:ApiKey {id: $id})
RETURN properties(k) AS node
