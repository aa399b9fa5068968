// The claims of some changes with any of $words in their details.
UNWIND $rows AS uid
MATCH (:Change {uid: uid})<-[:RECORDED_IN]-(n:Claim)
WHERE n.details IS NOT NULL AND any(word IN $words WHERE n.details CONTAINS word)
RETURN n.uid AS uid
