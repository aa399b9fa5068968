// The claim or event that first named each entity, and the claims about the entity itself.
UNWIND $uids AS uid
MATCH (e:Entity {uid: uid})
RETURN e.named_by AS id
UNION
UNWIND $uids AS uid
MATCH (:Entity {uid: uid})-[r:SUPPORTED_BY]->(n:Claim)
WHERE @open_edge
RETURN n.id AS id
