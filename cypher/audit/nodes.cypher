MATCH (n:$$1)
WHERE n.uid > $after AND n.uid < $before
RETURN @whole_node
ORDER BY n.uid LIMIT $limit
