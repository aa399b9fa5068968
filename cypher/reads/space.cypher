MATCH (s:Space {name: $space})
RETURN properties(s) AS node
