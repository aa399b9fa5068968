MATCH (n:Claim)
WHERE n.held_key > $after AND n.held_key < $before AND n.recorded_from <= $known_at
  AND (n.decided_at IS NULL OR n.decided_at > $known_at)
RETURN properties(n) AS node
ORDER BY n.held_key LIMIT $limit
