MATCH (change:Change {uid: $change})
UNWIND $rows AS row
CREATE (n:Claim)-[:RECORDED_IN]->(change)
SET n = row
