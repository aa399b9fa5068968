UNWIND $rows AS row
MATCH (n:Event {uid: row.uid})
SET n += row.changes
