MATCH (n:Conflict)
WHERE n.uid > $after AND n.uid < $before AND n.recorded_from <= $known_at
  AND CASE WHEN n.recorded_to <= $known_at THEN "settled" ELSE "open" END IN $statuses
RETURN properties(n) AS node
ORDER BY n.uid LIMIT $limit
