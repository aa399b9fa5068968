UNWIND $uids AS uid
MATCH (n:Change {uid: uid})
RETURN n.seq AS seq, n.operation AS operation, n.recorded_at AS recorded_at,
  [(n)<-[:RECORDED_IN]-(item) | item.id] AS recorded, [(n)<-[:RETRACTED_IN|APPROVED_IN]-(item) | item.id] AS turned
