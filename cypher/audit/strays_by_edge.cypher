// Nodes that can be reached from the space, and are not filed in it.
MATCH (m:$$1)
WHERE m.uid > $after AND m.uid < $before
UNWIND [(m)<--(n) WHERE @unfiled | [labels(n), coalesce(n.uid, n.id, n.name)]] AS stray
RETURN stray[0] AS labels, stray[1] AS id
