MATCH (s:Space {name: $space})
SET s += $head
CREATE (c:Change)
SET c = $change
