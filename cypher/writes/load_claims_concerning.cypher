UNWIND $uids AS uid
MATCH (:Claim {uid: uid})<-[:CONCERNS]-(c:Claim)
WHERE c.recorded_to IS NULL
RETURN @claim
