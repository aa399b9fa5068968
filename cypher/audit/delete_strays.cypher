// One that is filed in another space only loses its edges to this one.
MATCH (n:$$1)
WHERE @unfiled AND (@claims_space OR size([(n)-->(m) WHERE m.uid STARTS WITH $prefix | m.uid]) > 0)
OPTIONAL MATCH (n)-[r]->(m)
WHERE m.uid STARTS WITH $prefix
DELETE r
WITH DISTINCT n
WHERE n.uid IS NULL OR n.space IS NULL OR n.space = $space
DETACH DELETE n
