MATCH (n:Change {run: $run})
WITH n.operation AS operation, count(n) AS count, min(n.seq) AS first
RETURN operation, count, first
ORDER BY first
