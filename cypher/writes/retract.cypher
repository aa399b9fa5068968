@item
MATCH (change:Change {uid: $change})
SET item.recorded_to = $recorded_at, item.retracted_in = change.seq, item.page = null
CREATE (item)-[:RETRACTED_IN]->(change)
