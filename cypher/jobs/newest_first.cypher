MATCH (n:Job)
WHERE n.uid > $after AND n.uid < $before AND n.kind IN $kinds AND ($state IS NULL OR n.state = $state)
RETURN properties(n) AS node
ORDER BY n.uid DESC LIMIT $limit
