MATCH (n:ApiKey)
WHERE n.id > $after AND n.id < $before
  AND ($spaces IS NULL OR (n.spaces IS NOT NULL AND all(space IN n.spaces WHERE space IN $spaces)))
RETURN properties(n) AS node
ORDER BY n.id LIMIT $limit
