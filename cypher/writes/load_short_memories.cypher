MATCH (v:Memory)
WHERE v.uid > $after AND v.uid < $before AND size(v.text) <= $longest
RETURN v.uid AS uid, v.text AS text, v.valid_from AS valid_from, [(v)-[:SUPPORTED_BY]->(c) | c.id] AS claims
ORDER BY v.uid LIMIT $limit
