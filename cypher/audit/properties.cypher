MATCH (n:$$1)
WHERE n.uid > $after AND n.uid < $before
RETURN properties(n) AS node
ORDER BY n.uid LIMIT $limit
