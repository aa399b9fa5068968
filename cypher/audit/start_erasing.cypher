MATCH (s:Space {name: $space})
SET s.erasing = true
RETURN s.name AS name
