UNWIND $keys AS key
MATCH (n:Job {gathering: key})
RETURN properties(n) AS node
