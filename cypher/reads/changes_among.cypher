UNWIND $uids AS uid
MATCH (n:Change {uid: uid})
WHERE @journal_filter
RETURN @change AS node
