MATCH (n:Change {uid: $uid})
RETURN properties(n) AS node, [(n)<-[:RECORDED_IN]-(item) | item.id][..$limit] AS recorded
