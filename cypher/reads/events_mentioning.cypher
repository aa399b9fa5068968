UNWIND $uids AS uid
MATCH (:Entity {uid: uid})<-[r:MENTIONS]-(n:Event)
WHERE n.key > $after AND @open_edge AND @event_in_view
WITH DISTINCT n
WITH n ORDER BY n.key LIMIT $limit
RETURN properties(n) AS node
