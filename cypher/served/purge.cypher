MATCH (n:Served)
WHERE n.expiry <= $now
WITH n LIMIT $limit
DELETE n
RETURN count(*) AS count
