UNWIND $rows AS row
OPTIONAL MATCH (knowledge:Knowledge {uid: row.uid})
OPTIONAL MATCH (memory:Memory {uid: row.uid})
WITH row, coalesce(knowledge, memory) AS v
MATCH (v)-[r:SUPPORTED_BY|CLOSED_BY|MENTIONS]->(n)
WHERE r.recorded_to IS NULL AND type(r) + " " + n.id IN row.links
SET r.recorded_to = $recorded_at
