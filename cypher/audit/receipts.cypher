MATCH (n:Erasure)
WHERE n.uid > $after AND n.uid < $before
RETURN properties(n) AS node
ORDER BY n.uid DESC LIMIT $limit
