MATCH (n:Conflict)
WHERE n.uid > $after AND n.uid < $before AND n.recorded_to IS NULL
RETURN count(n) AS count
