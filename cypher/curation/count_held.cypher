MATCH (n:Claim)
WHERE n.held_key > $after AND n.held_key < $before AND n.decided_at IS NULL
RETURN count(n) AS count
