MATCH (n:Entity)
WHERE n.uid > $after AND n.uid < $before
RETURN n.uid AS uid, n.first_name AS first_name, n.states AS states
ORDER BY n.uid LIMIT $limit
