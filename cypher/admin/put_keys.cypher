UNWIND $keys AS key
MERGE (n:ApiKey {id: key.id})
SET n = key
