// One that is filed in another space only loses its edges to this one.
MATCH (n:$$1)
WHERE @stray
OPTIONAL MATCH (n)-[r]->(m)
WHERE m.space = $space
DELETE r
WITH DISTINCT n
WHERE n.uid IS NULL OR n.space IS NULL OR n.space = $space
DETACH DELETE n
