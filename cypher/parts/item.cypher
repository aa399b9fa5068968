// For each of $uids, the version, claim or event `item`.
UNWIND $uids AS uid
OPTIONAL MATCH (knowledge:Knowledge {uid: uid})
OPTIONAL MATCH (memory:Memory {uid: uid})
OPTIONAL MATCH (claim:Claim {uid: uid})
OPTIONAL MATCH (event:Event {uid: uid})
WITH coalesce(knowledge, memory, claim, event) AS item
WHERE item IS NOT NULL
