MATCH (n:Served {uid: $uid})
WHERE n.expiry > $now
RETURN properties(n) AS node
