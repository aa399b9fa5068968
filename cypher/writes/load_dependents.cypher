@item
MATCH (item)<-[:DERIVED_FROM]-(c:Claim)
WHERE c.recorded_to IS NULL OR c.status = "held"
WITH DISTINCT c
RETURN @claim,
  [(c)-[:DERIVED_FROM]->(source) WHERE source.recorded_to IS NULL | source.id] AS live_sources
