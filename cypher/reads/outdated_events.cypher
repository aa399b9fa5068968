// Events from which a claim was made, directly or through a memory, that neither holds nor is yet to.
UNWIND $uids AS uid
MATCH (e:Event {uid: uid})<-[:DERIVED_FROM*1..2]-(n:Claim)
WHERE n.recorded_from <= $known_at AND n.mode IN ["observe", "correct"] AND n.about IN ["knowledge", "memory"]
WITH DISTINCT e, n
WITH e, [(n)<-[r:SUPPORTED_BY]-(v) WHERE @open_edge
  AND (v.recorded_to IS NULL OR v.recorded_to > $known_at) AND (v.valid_to IS NULL OR v.valid_to > $valid_at)
  | v.id] AS holding
WHERE size(holding) = 0
RETURN DISTINCT e.id AS id
