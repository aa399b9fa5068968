@item
MATCH (change:Change {uid: $change})
SET item.recorded_to = $recorded_at, item.retracted_in = change.seq
CREATE (item)-[:RETRACTED_IN]->(change)
WITH item
MATCH (item)<-[r:SUPPORTED_BY]-(:Entity)
WHERE r.recorded_to IS NULL
SET r.recorded_to = $recorded_at
