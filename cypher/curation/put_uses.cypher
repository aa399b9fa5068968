UNWIND $rows AS row
MERGE (n:Use {uid: row.uid})
SET n += row
