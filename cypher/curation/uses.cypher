MATCH (n:Use)
WHERE n.changed > $after AND n.changed < $before
RETURN properties(n) AS node
