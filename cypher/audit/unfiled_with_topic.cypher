// A claim that does not count has no page, so no index leads from its topic to it.
MATCH (n:Claim)
WHERE n.uid > $after AND n.uid < $before AND n.page IS NULL AND n.details CONTAINS $word
RETURN n.uid AS uid, n.details AS text
ORDER BY n.uid LIMIT $limit
