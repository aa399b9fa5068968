// Open contradictions
// The conflicts that were open at known_at, with the claims in dispute and the versions that those supported.
:param {space: "demo", known_at: null};
// Times go to UTC first, because Neo4j does not count one instant in two zones as equal.
WITH datetime({datetime: coalesce(datetime($known_at), datetime()), timezone: "Z"}) AS known
MATCH (conflict:Conflict)
WHERE conflict.uid STARTS WITH $space + "/"
  AND conflict.recorded_from <= known AND (conflict.recorded_to IS NULL OR conflict.recorded_to > known)
RETURN conflict.kind AS kind, conflict.predicate AS predicate, conflict,
  [path = (conflict)-[:DISPUTES]->() | path] AS claims,
  [path = (conflict)-[:DISPUTES]->()<-[r:SUPPORTED_BY]-(v:Knowledge|Memory)
    WHERE r.recorded_from <= known AND (r.recorded_to IS NULL OR r.recorded_to > known)
      AND v.recorded_from <= known AND (v.recorded_to IS NULL OR v.recorded_to > known) | path] AS versions
ORDER BY conflict.id
