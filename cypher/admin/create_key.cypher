CREATE (k:ApiKey)
SET k = $key
