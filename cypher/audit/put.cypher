UNWIND $rows AS row
MERGE (n:$$1 {uid: row.uid})
SET n = row
