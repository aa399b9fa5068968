MATCH (n:Space)
WHERE n.name > $after AND n.name < $before AND ($names IS NULL OR n.name IN $names)
  AND n.created_at <= $known_at
RETURN properties(n) AS node
ORDER BY n.name LIMIT $limit
