// The standing versions of each claim, with all the claims that support them.
UNWIND $uids AS uid
MATCH (n:Claim {uid: uid})<-[r:SUPPORTED_BY]-(v:Memory)
WHERE @open_edge AND v.recorded_from <= $known_at AND (v.recorded_to IS NULL OR v.recorded_to > $known_at)
WITH n.id AS claim, v
RETURN claim, properties(v) AS node,
  [(v)-[r:SUPPORTED_BY]->(n) WHERE @open_edge | n.id] AS supporters
