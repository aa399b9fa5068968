// Events from which a claim was extracted that waits for review, or that waited and was not released.
UNWIND $uids AS uid
MATCH (e:Event {uid: uid})<-[:DERIVED_FROM]-(n:Claim)
WHERE n.held_key IS NOT NULL AND n.recorded_from <= $known_at
WITH e, [(n)-[:APPROVED_IN]->(c) WHERE c.recorded_at <= $known_at | c.seq] AS approvals
WHERE size(approvals) = 0
RETURN DISTINCT e.id AS id
