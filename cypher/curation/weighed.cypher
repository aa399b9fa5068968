// What has been said of how these claims stand to others, whether or not it still counts.
UNWIND $uids AS uid
MATCH (:Claim {uid: uid})<-[:DERIVED_FROM]-(n:Claim)
WHERE n.about IN ["link", "judgement"] OR n.target IS NOT NULL
WITH DISTINCT n
RETURN properties(n) AS node
