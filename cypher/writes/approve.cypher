MATCH (change:Change {uid: $change})
UNWIND $uids AS uid
MATCH (c:Claim {uid: uid})
CREATE (c)-[:APPROVED_IN]->(change)
