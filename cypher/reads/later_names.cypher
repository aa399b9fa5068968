MATCH (n:Name)
WHERE n.uid > $after AND n.uid < $before
RETURN n.uid AS uid, n.name AS name
ORDER BY n.uid LIMIT $limit
