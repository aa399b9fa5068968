// Events and memories from which a claim was made, within two steps, that neither holds nor is yet to.
UNWIND $uids AS uid
OPTIONAL MATCH (event:Event {uid: uid})
OPTIONAL MATCH (memory:Memory {uid: uid})-[r:SUPPORTED_BY]->(n:Claim)
WHERE @open_edge
WITH coalesce(event, memory) AS e, coalesce(event, n) AS source
WHERE source IS NOT NULL
MATCH (source)<-[:DERIVED_FROM*1..2]-(n:Claim)
WHERE n.recorded_from <= $known_at AND n.mode IN ["observe", "correct"] AND n.about IN ["knowledge", "memory"]
  AND (n.held_key IS NULL OR n.decided_at <= $known_at)
WITH DISTINCT e, n
WITH e, [(n)<-[r:SUPPORTED_BY]-(v) WHERE @open_edge
  AND (v.recorded_to IS NULL OR v.recorded_to > $known_at) AND (v.valid_to IS NULL OR v.valid_to > $valid_at)
  | v.id] AS holding
WHERE size(holding) = 0
RETURN DISTINCT e.id AS id
