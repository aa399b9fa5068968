MATCH (n:Served)
WHERE n.uid > $after AND n.uid < $before AND NOT n.expiry <= $now
  AND ($wanted IS NULL OR any(id IN n.ids WHERE id IN $wanted))
RETURN properties(n) AS node
ORDER BY n.uid DESC LIMIT $limit
