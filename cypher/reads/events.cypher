MATCH (n:Event)
WHERE n.key > $after AND n.key < $before
  AND @event_in_view
RETURN properties(n) AS node
ORDER BY n.key LIMIT $limit
