MATCH (n:Job)
WHERE n.uid > $after AND n.uid < $before AND n.state = "failed"
RETURN count(n) AS count
