MATCH (c:Claim)
WHERE c.page > $after AND c.page < $before
RETURN @claim
