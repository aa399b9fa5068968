MERGE (s:Space {name: $space})
ON CREATE SET s += $new
SET s += $settings
RETURN properties(s) AS node
