UNWIND $uids AS uid
MATCH (:Entity {uid: uid})<-[:OBJECT]-(v:Knowledge)
WHERE ($predicate IS NULL OR v.predicate = $predicate)
  AND @wanted
  AND v[$order] > $after
WITH v ORDER BY v[$order] LIMIT $limit
RETURN @version
