// Version v, with the entities at its ends.
properties(v) AS node, [(v)-[:SUBJECT|OBJECT]->(e) | e {.id, .first_name, .recorded_from, .states}] AS entities
