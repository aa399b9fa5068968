UNWIND $rejections AS rejection
MATCH (c:Claim {rejection: rejection})
RETURN @claim
