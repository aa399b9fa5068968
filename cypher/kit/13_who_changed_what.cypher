// Who changed what
// The changes from since up to known_at, newest first, with who made each and why. A null actor means anyone, and a
// null since means from the start.
:param {space: "demo", actor: null, since: "2025-03-25", known_at: "2025-05-02", limit: 100};
// Times go to UTC first, because Neo4j does not count one instant in two zones as equal.
WITH datetime({datetime: coalesce(datetime($known_at), datetime()), timezone: "Z"}) AS known
WITH known, datetime({datetime: datetime(coalesce($since, "0001")), timezone: "Z"}) AS since
MATCH (change:Change)
WHERE change.uid STARTS WITH $space + "/" AND since <= change.recorded_at <= known
  AND ($actor IS NULL OR change.actor = $actor)
WITH change ORDER BY change.seq DESC LIMIT toInteger($limit)
RETURN change.seq AS seq, change.recorded_at AS recorded_at, change.actor AS actor, change.key AS key,
  change.operation AS operation, change.cause AS cause, change.reason AS reason,
  [(change)<-[:RECORDED_IN]-(item) | item.id] AS recorded,
  [(change)<-[:APPROVED_IN]-(item) | item.id] AS approved,
  [(change)<-[:RETRACTED_IN]-(item) | item.id] AS retracted
ORDER BY seq DESC
