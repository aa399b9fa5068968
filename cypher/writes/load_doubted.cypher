// What was read from these events and waits for review, or has been rejected.
@item
MATCH (item)<-[:DERIVED_FROM]-(c:Claim)
WHERE c.status IN ["held", "rejected"]
WITH DISTINCT c
RETURN @claim
