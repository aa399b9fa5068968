// The claims and events that name some entities, with what later became of them.
UNWIND $ids AS id
MATCH (n:Claim {subject: id})
WHERE n.space = $space
RETURN n.id AS id, n.turns AS turns, null AS change, null AS retracted_in
UNION ALL
UNWIND $ids AS id
MATCH (n:Claim {object: id})
WHERE n.space = $space
RETURN n.id AS id, n.turns AS turns, null AS change, null AS retracted_in
UNION ALL
UNWIND $ids AS id
MATCH (:Entity {uid: $space + "/" + id})<-[:MENTIONS]-(:Memory)-[:SUPPORTED_BY|CLOSED_BY]->(n:Claim)
RETURN n.id AS id, n.turns AS turns, null AS change, null AS retracted_in
UNION ALL
UNWIND $ids AS id
MATCH (:Entity {uid: $space + "/" + id})<-[:MENTIONS]-(n:Event)
RETURN null AS id, null AS turns, n.change AS change, n.retracted_in AS retracted_in
