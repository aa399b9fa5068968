UNWIND $uids AS uid
MATCH (n:Claim {uid: uid})<-[r:SUPPORTED_BY]-(v)
WHERE NOT v:Entity AND @open_edge
  AND v.recorded_from <= $known_at AND (v.recorded_to IS NULL OR v.recorded_to > $known_at)
WITH v ORDER BY v.position LIMIT $limit
RETURN @version
