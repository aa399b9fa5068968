// The claim or event that first named each entity, unless it has been erased, and the claims about the entity itself.
UNWIND $uids AS uid
MATCH (e:Entity {uid: uid})
OPTIONAL MATCH (claim:Claim {uid: e.space + "/" + e.named_by})
OPTIONAL MATCH (event:Event {uid: e.space + "/" + e.named_by})
WITH coalesce(claim, event) AS namer
WHERE namer IS NOT NULL
RETURN namer.id AS id
UNION
UNWIND $uids AS uid
MATCH (:Entity {uid: uid})-[r:SUPPORTED_BY]->(n:Claim)
WHERE @open_edge
RETURN n.id AS id
