// For each of $uids, the version v.
UNWIND $uids AS uid
OPTIONAL MATCH (knowledge:Knowledge {uid: uid})
OPTIONAL MATCH (memory:Memory {uid: uid})
WITH coalesce(knowledge, memory) AS v
WHERE v IS NOT NULL
