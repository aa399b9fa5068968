// Version v, with the entities at its ends.
properties(v) AS node, [(v)-[:SUBJECT|OBJECT]->(e) | e @entity] AS entities
