UNWIND $pages AS page
MATCH (c:Claim {page: page})
RETURN @claim
