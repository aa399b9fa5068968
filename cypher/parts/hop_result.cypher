RETURN v.id AS id, near.id AS near, CASE WHEN v.subject = near.id THEN v.object ELSE v.subject END AS far,
  [(v)-[:SUBJECT|OBJECT]->(e) WHERE e.states IS NOT NULL AND e.id <> near.id
    | e @entity] AS entities
