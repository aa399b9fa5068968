UNWIND $uids AS uid
MATCH (:Entity {uid: uid})<-[:MENTIONS]-(n:Event)
WHERE n.key > $after AND @event_in_view
WITH DISTINCT n
WITH n ORDER BY n.key LIMIT $limit
RETURN properties(n) AS node
