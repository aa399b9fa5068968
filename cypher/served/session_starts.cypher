MATCH (n:Served)
WHERE n.session_start > $after AND n.session_start < $before
  AND ($key IS NULL OR (n.key = $key AND coalesce(n.actor, "") = $actor))
RETURN properties(n) AS node
ORDER BY n.session_start DESC LIMIT $limit
