UNWIND $lookups AS lookup
MATCH (e:Entity {lookup: lookup})
RETURN lookup, e @entity AS node
UNION ALL
UNWIND $lookups AS lookup
MATCH (:Name {lookup: lookup})-[:NAMES]->(e:Entity)
RETURN lookup, e @entity AS node
