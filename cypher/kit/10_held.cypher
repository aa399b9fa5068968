// Held, rejected and retracted claims
// The claims that did not count at known_at, with their sources. For the review queue, keep only "held".
:param {space: "demo", statuses: ["held", "rejected", "retracted"], known_at: null};
// Times go to UTC first, because Neo4j does not count one instant in two zones as equal.
WITH datetime({datetime: coalesce(datetime($known_at), datetime()), timezone: "Z"}) AS known
MATCH (claim:Claim)
WHERE claim.uid STARTS WITH $space + "/" AND claim.recorded_from <= known
// The stored status is today's.
WITH claim, CASE
  WHEN claim.held_key IS NOT NULL AND (claim.decided_at IS NULL OR claim.decided_at > known) THEN "held"
  WHEN claim.recorded_to <= known THEN claim.status
END AS status
WHERE status IN $statuses
OPTIONAL MATCH (subject:Entity {uid: $space + "/" + claim.subject})
OPTIONAL MATCH (object:Entity {uid: $space + "/" + claim.object})
RETURN claim.id AS id, status, subject.name AS subject, claim.predicate AS predicate,
  coalesce(object.name, claim.value, claim.text) AS value, claim.recorded_from AS recorded_from,
  [(claim)-[:DERIVED_FROM]->(source) | coalesce(source.text, source.id)] AS sources
ORDER BY id
