// Diff
// The facts and memories that differ between two points. The cause is "record" where we learnt better, and "world"
// where time passed. A from_ time that is null is the same as the other.
:param {space: "demo", from_valid_at: "2023-06-01", from_known_at: "2025-03-01", valid_at: "2024-06-01", known_at: null};
// Times go to UTC first, because Neo4j does not count one instant in two zones as equal.
WITH datetime({datetime: coalesce(datetime($valid_at), datetime()), timezone: "Z"}) AS valid,
  datetime({datetime: coalesce(datetime($known_at), datetime()), timezone: "Z"}) AS known
WITH valid, known,
  datetime({datetime: coalesce(datetime($from_valid_at), valid), timezone: "Z"}) AS from_valid,
  datetime({datetime: coalesce(datetime($from_known_at), known), timezone: "Z"}) AS from_known
// First the record moves, and then the world does.
UNWIND [
  {cause: "record", points: [[from_valid, from_known], [from_valid, known]]},
  {cause: "world", points: [[from_valid, known], [valid, known]]}
] AS step
MATCH (v:Knowledge|Memory)
WHERE v.uid STARTS WITH $space + "/"
WITH step.cause AS cause, v, [p IN step.points |
  v.valid_from <= p[0] AND (v.valid_to IS NULL OR v.valid_to > p[0])
  AND v.recorded_from <= p[1] AND (v.recorded_to IS NULL OR v.recorded_to > p[1])] AS held
WHERE held[0] <> held[1]
// Versions of one statement share the start of fact_key. One that only gave way to another of them is no difference.
WITH cause, left(v.fact_key, size(v.fact_key) - size(v.id)) AS statement, collect({v: v, added: held[1]}) AS moved
WHERE size(moved) = 1
WITH cause, statement, moved[0].v AS fact, moved[0].added AS added
RETURN cause, CASE WHEN added THEN "added" ELSE "removed" END AS change, fact.name AS caption, fact.id AS id
ORDER BY statement, cause
