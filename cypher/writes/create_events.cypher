MATCH (change:Change {uid: $change})
UNWIND $rows AS row
CREATE (n:Event)-[:RECORDED_IN]->(change)
SET n = row
