UNWIND $rows AS row
MATCH (e:Entity {uid: row.space + "/" + row.subject})
CREATE (n:Knowledge)-[:SUBJECT]->(e)
SET n = row
