// Every entity that ever went by one of the names $lookups.
UNWIND $lookups AS lookup
MATCH (e:Entity {lookup: lookup})
RETURN lookup, e @entity AS node
UNION ALL
UNWIND $lookups AS lookup
MATCH (:Name {lookup: lookup})-[:NAMES]->(e:Entity)
RETURN lookup, e @entity AS node
