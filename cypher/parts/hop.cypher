// The facts that join the entities $uids to others at one point in time, and the state of those with a history.
UNWIND $uids AS uid
MATCH (near:Entity {uid: uid})<-[r:SUBJECT|OBJECT]-(v:Knowledge)
WHERE type(r) IN $roles AND v.object IS NOT NULL AND v.id > $after
  AND ($predicate IS NULL OR v.predicate = $predicate)
  AND @in_view
