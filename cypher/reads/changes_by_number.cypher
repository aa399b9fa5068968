UNWIND $uids AS uid
MATCH (n:Change {uid: uid})
RETURN n @change_in_brief AS node
