MATCH (n:Entity)
WHERE n.uid > $after AND n.uid < $before AND n.recorded_from <= $known_at
RETURN properties(n) AS node
ORDER BY n.uid LIMIT $limit
