UNWIND $rows AS row
MATCH (n:Memory {uid: row.uid})
SET n += row.changes
