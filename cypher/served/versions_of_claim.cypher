MATCH (:Claim {uid: $uid})<-[:SUPPORTED_BY]-(v)
WHERE v.marks IS NOT NULL
RETURN DISTINCT v.id AS id
