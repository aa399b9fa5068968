UNWIND $rows AS row
MATCH (n:Claim {uid: row.uid})
SET n += row.changes
