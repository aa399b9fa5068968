UNWIND $pairs AS pair
MATCH (:Event {uid: pair[0]})-[r:MENTIONS]->(e:Entity)
WHERE e.uid = pair[1] AND r.recorded_to IS NULL
SET r.recorded_to = $recorded_at
