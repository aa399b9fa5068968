UNWIND $lookups AS lookup
MATCH (e:Entity {lookup: lookup})
RETURN lookup, e {.id, .first_name, .recorded_from, .states} AS node
UNION ALL
UNWIND $lookups AS lookup
MATCH (:Name {lookup: lookup})-[:NAMES]->(e:Entity)
RETURN lookup, e {.id, .first_name, .recorded_from, .states} AS node
