// Setting a property takes the lock, so what is returned was read under it.
MATCH (s:Space {name: $space})
SET s.lock = true
RETURN properties(s) AS node
