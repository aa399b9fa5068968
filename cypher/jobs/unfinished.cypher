MATCH (n:Job)
WHERE n.due > $after AND n.due < $before AND n.space = $space
RETURN properties(n) AS node
