// Late news
// The facts that were learnt longest after they began, among those believed at known_at. A fact was learnt when the
// first of the claims that support it was recorded.
:param {space: "demo", known_at: null, limit: 10};
// Times go to UTC first, because Neo4j does not count one instant in two zones as equal.
WITH datetime({datetime: coalesce(datetime($known_at), datetime()), timezone: "Z"}) AS known
MATCH (fact:Knowledge)-[r:SUPPORTED_BY]->(claim:Claim)
WHERE fact.uid STARTS WITH $space + "/"
  AND fact.recorded_from <= known AND (fact.recorded_to IS NULL OR fact.recorded_to > known)
  AND r.recorded_from <= known AND (r.recorded_to IS NULL OR r.recorded_to > known)
WITH fact, min(claim.recorded_from) AS learnt_at
WITH fact, learnt_at, duration.inDays(fact.valid_from, learnt_at).days AS days_late
WHERE days_late > 0
RETURN fact.name AS caption, days_late, learnt_at, fact.id AS id
ORDER BY days_late DESC, id LIMIT toInteger($limit)
