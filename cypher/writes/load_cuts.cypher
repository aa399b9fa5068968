UNWIND $uids AS uid
MATCH (s:Slot {uid: uid})
RETURN uid, s.cuts AS cuts
