MATCH (n:Claim)
WHERE n.uid > $after AND n.uid < $before AND n.predicate = $predicate
RETURN n.uid AS uid LIMIT $limit
