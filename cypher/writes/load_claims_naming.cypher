UNWIND $ids AS id
MATCH (c:Claim {subject: id})
WHERE c.space = $space AND c.about = "knowledge" AND c.recorded_to IS NULL
RETURN @claim
UNION ALL
UNWIND $ids AS id
MATCH (c:Claim {object: id})
WHERE c.space = $space AND c.about = "knowledge" AND c.recorded_to IS NULL
RETURN @claim
