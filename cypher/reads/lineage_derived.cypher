@item
MATCH (item)<-[r:SUPPORTED_BY|CLOSED_BY|SUPERSEDES|DERIVED_FROM|CONCERNS]-(n)
WHERE type(r) IN $types AND @open_edge
RETURN n.id AS far, item.id AS near, type(r) AS type
ORDER BY far, near, type LIMIT $limit
