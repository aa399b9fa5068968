// The claims, live or not, that have one of $rows as their subject or object. A filter that is null admits all.
UNWIND $rows AS row
MATCH (n:Claim {$$1: row.id})
WHERE n.space = $space AND (row.about IS NULL OR n.about IN row.about)
  AND (row.predicates IS NULL OR n.predicate IN row.predicates)
  AND (row.said IS NULL OR n.object IN row.said OR n.value IN row.said)
RETURN n.uid AS uid
