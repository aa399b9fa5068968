// Timeline
// An entity's facts over all valid time, in order of their start, as known at known_at.
:param {space: "demo", entity: "Mira", known_at: null};
// Times go to UTC first, because Neo4j does not count one instant in two zones as equal.
WITH datetime({datetime: coalesce(datetime($known_at), datetime()), timezone: "Z"}) AS known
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
WITH DISTINCT known, entity
MATCH (entity)<-[:SUBJECT]-(fact:Knowledge)
WHERE fact.recorded_from <= known AND (fact.recorded_to IS NULL OR fact.recorded_to > known)
RETURN fact.name AS caption, fact.valid_from AS valid_from, fact.valid_to AS valid_to, fact,
  [path = (fact)-[:SUBJECT|OBJECT]->() | path] AS picture
ORDER BY fact.position
