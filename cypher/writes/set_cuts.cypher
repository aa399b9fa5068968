UNWIND $rows AS row
MERGE (s:Slot {uid: row.uid})
SET s.cuts = row.cuts, s.space = $space
