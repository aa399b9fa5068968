UNWIND $uids AS uid
MATCH (c:Claim {uid: uid})
RETURN @claim
