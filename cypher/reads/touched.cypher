MATCH (n:Change)
WHERE n.uid > $after AND n.uid < $before
RETURN n.seq AS seq, n.touched AS touched
ORDER BY n.uid LIMIT $limit
