// Neighbourhood
// The facts that joined an entity to others at valid_at, in either direction, as known at known_at. Both ends must
// have existed then.
:param {space: "demo", entity: "Heron", valid_at: null, known_at: null};
// Times go to UTC first, because Neo4j does not count one instant in two zones as equal.
WITH datetime({datetime: coalesce(datetime($valid_at), datetime()), timezone: "Z"}) AS valid,
  datetime({datetime: coalesce(datetime($known_at), datetime()), timezone: "Z"}) AS known
// The entity, by its id or by a name, alias or key that it had then, and all that were merged with it then.
MATCH (named:Entity)
WHERE named.uid STARTS WITH $space + "/" AND named.recorded_from <= known
  AND (named.id = $entity OR toLower(named.first_name) = toLower($entity) OR EXISTS {
    MATCH (alias:Name)-[:NAMES]->(named)-[r:SUPPORTED_BY]->(naming:Claim)
    WHERE toLower(alias.name) = toLower($entity)
      AND toLower(naming.details) CONTAINS '"' + replace(toLower($entity), '"', '\\"') + '"'
      AND r.recorded_from <= known AND (r.recorded_to IS NULL OR r.recorded_to > known)
  })
MATCH (named) (()-[r:SUPPORTED_BY]->(:Claim {about: "merge"})<-[:SUPPORTED_BY]-()
  WHERE r.recorded_from <= known AND (r.recorded_to IS NULL OR r.recorded_to > known))* (entity:Entity)
WITH DISTINCT valid, known, entity
MATCH (entity)<-[:SUBJECT|OBJECT]-(fact:Knowledge)
WHERE fact.object IS NOT NULL AND fact.valid_from <= valid AND (fact.valid_to IS NULL OR fact.valid_to > valid)
  AND fact.recorded_from <= known AND (fact.recorded_to IS NULL OR fact.recorded_to > known)
WITH DISTINCT fact, valid.epochSeconds * 1000000 + valid.microsecond AS valid_us,
  known.epochSeconds * 1000000 + known.microsecond AS known_us
// An entity's own valid_from and valid_to are today's. What was known then is in `states`, which is JSON text:
// [{"name": ..., "periods": [[from, label, to, label], ...], "at": ...}, ...], with times in microseconds.
WHERE NOT EXISTS {
  MATCH (fact)-[:SUBJECT|OBJECT]->(e:Entity)
  WITH last([state IN split(e.states, '},{"name":')
    WHERE toInteger(replace(last(split(state, ',"at":')), "}]", "")) <= known_us]) AS state
  WITH split(split(state, '"periods":[')[1], '],"at":')[0] AS periods
  WHERE periods IS NOT NULL AND none(p IN [period IN split(periods, "[")[1..] | split(period, ",")]
    WHERE coalesce(toInteger(p[0]) <= valid_us, true) AND coalesce(toInteger(p[2]) > valid_us, true))
  RETURN periods
}
RETURN fact.name AS caption, fact, [path = (fact)-[:SUBJECT|OBJECT]->() | path] AS picture
ORDER BY fact.id
