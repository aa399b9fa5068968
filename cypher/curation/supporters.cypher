// Each version's claims, with the sessions of the events behind them.
@item
MATCH (item)-[r:SUPPORTED_BY]->(c:Claim)
WHERE r.recorded_to IS NULL
RETURN item.id AS id, properties(c) AS node, [(c)-[:DERIVED_FROM]->(e:Event) | e.session] AS sessions
