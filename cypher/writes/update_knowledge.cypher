UNWIND $rows AS row
MATCH (n:Knowledge {uid: row.uid})
SET n += row.changes
