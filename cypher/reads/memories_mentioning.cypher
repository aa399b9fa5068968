UNWIND $uids AS uid
MATCH (n:Entity {uid: uid})<-[r:MENTIONS]-(v:Memory)
WHERE @open_edge
  AND @wanted
  AND v[$order] > $after
WITH DISTINCT v
WITH v ORDER BY v[$order] LIMIT $limit
RETURN @version
