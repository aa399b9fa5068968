@item
MATCH (item)<-[:DERIVED_FROM|CONCERNS]-(c:Claim)
WHERE c.recorded_to IS NULL AND c.about <> "judgement"
RETURN DISTINCT c.id AS id
