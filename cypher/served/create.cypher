UNWIND $rows AS row
MERGE (n:Served {uid: row.uid})
SET n = row
