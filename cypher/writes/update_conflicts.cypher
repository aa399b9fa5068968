UNWIND $rows AS row
MATCH (n:Conflict {uid: row.uid})
SET n += row.changes
