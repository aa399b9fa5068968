MATCH (s:Space {name: $space})
SET s += $changes
