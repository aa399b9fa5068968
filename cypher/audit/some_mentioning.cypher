// A few of the events that mention an entity, however many do.
MATCH (:Entity {uid: $uid})<-[:MENTIONS]-(n:Event)
RETURN n.uid AS uid LIMIT $limit
