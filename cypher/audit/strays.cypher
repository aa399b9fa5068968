MATCH (n:$$1)
WHERE @stray
RETURN coalesce(n.uid, n.id, n.name) AS id
