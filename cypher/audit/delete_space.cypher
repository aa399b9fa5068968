MATCH (s:Space {name: $space})
DELETE s
