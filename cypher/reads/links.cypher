// The links that count at either end of which one of these claims is.
UNWIND $uids AS uid
MATCH (:Claim {uid: uid})<-[:DERIVED_FROM]-(n:Claim)
WHERE n.about = "link" AND n.recorded_from <= $known_at AND ($name IS NULL OR n.text = $name)
WITH DISTINCT n ORDER BY n.id LIMIT $limit
RETURN properties(n) AS node
