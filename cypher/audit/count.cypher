MATCH (n:$$1)
WHERE n.uid > $after AND n.uid < $before
RETURN count(*) AS count
