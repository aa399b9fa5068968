UNWIND $uids AS uid
MATCH (:Entity {uid: uid})<-[:SUBJECT]-(v:Knowledge)
WHERE ($predicate IS NULL OR v.predicate = $predicate)
  AND ($objects IS NULL OR v.object IN $objects)
  AND @wanted
  AND v[$order] > $after
WITH v ORDER BY v[$order] LIMIT $limit
RETURN @version
