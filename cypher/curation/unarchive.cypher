MATCH (n:Use)
WHERE n.changed > $after AND n.changed < $before AND n.archived_in IN $changes
RETURN properties(n) AS node
