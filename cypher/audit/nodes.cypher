MATCH (n:$$1)
WHERE n.uid > $after AND n.uid < $before
RETURN n.uid AS uid, @whole_node
ORDER BY n.uid LIMIT $limit
