properties(n) AS node, labels(n) AS labels, [(n)-[r]->(m) | [type(r), m.uid, r.recorded_from, r.recorded_to]] AS edges
