UNWIND $rows AS row
MATCH (e:Entity {uid: row.entity})
CREATE (n:Name)-[:NAMES]->(e)
SET n = row.node
