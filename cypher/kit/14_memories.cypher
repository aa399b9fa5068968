// Memories
// The memories that held at valid_at, as known at known_at, with the entities that they mentioned.
:param {space: "demo", valid_at: null, known_at: null};
// Times go to UTC first, because Neo4j does not count one instant in two zones as equal.
WITH datetime({datetime: coalesce(datetime($valid_at), datetime()), timezone: "Z"}) AS valid,
  datetime({datetime: coalesce(datetime($known_at), datetime()), timezone: "Z"}) AS known
MATCH (memory:Memory)
WHERE memory.uid STARTS WITH $space + "/"
  AND memory.valid_from <= valid AND (memory.valid_to IS NULL OR memory.valid_to > valid)
  AND memory.recorded_from <= known AND (memory.recorded_to IS NULL OR memory.recorded_to > known)
RETURN memory.text AS text, memory, [path = (memory)-[r:MENTIONS]->()
  WHERE r.recorded_from <= known AND (r.recorded_to IS NULL OR r.recorded_to > known) | path] AS picture
ORDER BY memory.position
