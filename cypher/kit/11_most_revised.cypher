// Most revised
// The subjects and predicates with the most versions replaced by known_at. A version counts under the entity that it
// was recorded for, even one that has since been merged.
:param {space: "demo", known_at: null, limit: 10};
// Times go to UTC first, because Neo4j does not count one instant in two zones as equal.
WITH datetime({datetime: coalesce(datetime($known_at), datetime()), timezone: "Z"}) AS known
MATCH (fact:Knowledge)
WHERE fact.uid STARTS WITH $space + "/" AND fact.recorded_to <= known
WITH fact.subject AS subject_id, fact.predicate AS predicate, count(*) AS replaced, max(fact.recorded_to) AS last_revised
ORDER BY replaced DESC, subject_id, predicate LIMIT toInteger($limit)
MATCH (subject:Entity {uid: $space + "/" + subject_id})
RETURN subject.name AS subject, predicate, replaced, last_revised, subject_id
ORDER BY replaced DESC, subject_id, predicate
