// Nodes that say they are of the space, and are not filed in it. No index can find them.
MATCH (n:$$1)
WHERE @unfiled AND @claims_space
RETURN labels(n) AS labels, coalesce(n.uid, n.id, n.name) AS id
