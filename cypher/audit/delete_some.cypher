MATCH (n:$$1)
WHERE n.uid > $after AND n.uid < $before
WITH n LIMIT $limit
DETACH DELETE n
RETURN count(*) AS count
