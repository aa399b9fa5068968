// A few of the claims that name an entity, however many do, but for those that only describe it.
MATCH (n:Claim {subject: $id})
WHERE n.space = $space AND n.about <> "entity"
RETURN n.uid AS uid LIMIT $limit
UNION ALL
MATCH (n:Claim {object: $id})
WHERE n.space = $space
RETURN n.uid AS uid LIMIT $limit
