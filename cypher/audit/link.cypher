UNWIND $rows AS row
MATCH (a:$$1 {uid: row.source})
MATCH (b:$$3 {uid: row.target})
CREATE (a)-[r:$$2]->(b)
SET r += row.period
