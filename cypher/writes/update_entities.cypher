UNWIND $rows AS row
MATCH (n:Entity {uid: row.uid})
SET n += row.changes
