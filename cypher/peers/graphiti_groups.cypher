// Run on a graph of Graphiti's, not on ours.
MATCH (n:Entity|Episodic)
WHERE n.group_id IS NOT NULL
RETURN DISTINCT n.group_id AS id ORDER BY id
