// An item and the first few of its sources, each with all that a lineage shows of it and with its own edges.
@item
MATCH (item)-[:SUPPORTED_BY|CLOSED_BY|SUPERSEDES|DERIVED_FROM|CONCERNS*0..4]->(v)
WITH DISTINCT v LIMIT $limit
OPTIONAL MATCH (subject:Entity {uid: v.space + "/" + v.subject})
OPTIONAL MATCH (object:Entity {uid: v.space + "/" + v.object})
RETURN properties(v) AS node, [e IN [subject, object] WHERE e IS NOT NULL | e @entity] AS entities,
  [(v)-[:RECORDED_IN|RETRACTED_IN|APPROVED_IN]->(n) | n @change_in_brief] AS changes,
  [(v)-[r:SUPPORTED_BY|CLOSED_BY|SUPERSEDES|DERIVED_FROM|CONCERNS]->(n) WHERE @open_edge | [n.id, type(r)]] AS edges
