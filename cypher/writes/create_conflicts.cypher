UNWIND $rows AS row
CREATE (n:Conflict)
SET n = row
WITH n, row
UNWIND row.claims AS id
MATCH (c:Claim {uid: row.space + "/" + id})
CREATE (n)-[:DISPUTES]->(c)
