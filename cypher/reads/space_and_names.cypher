MATCH (s:Space {name: $space})
RETURN "" AS lookup, properties(s) AS node
UNION ALL
@named
