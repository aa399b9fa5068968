// Memories of which every telling gave a claim that waits for review, or that waited and was not released.
UNWIND $uids AS uid
MATCH (n:Memory {uid: uid})-[r:SUPPORTED_BY]->(told:Claim)
WHERE @open_edge
OPTIONAL MATCH (told)<-[:DERIVED_FROM]-(held:Claim)
WHERE held.held_key IS NOT NULL AND held.recorded_from <= $known_at
OPTIONAL MATCH (held)-[:APPROVED_IN]->(c)
WHERE c.recorded_at <= $known_at
WITH n, told, count(held) - count(c) AS waiting
WITH n, min(waiting) AS fewest
WHERE fewest > 0
RETURN n.id AS id
