UNWIND $rows AS row
MERGE (n:Job {uid: row.uid})
SET n += row
