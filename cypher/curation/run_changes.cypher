MATCH (n:Change {run: $run})
RETURN n.seq AS seq, n.operation AS operation, n.actor AS actor, n.reason AS reason, n.outcome AS outcome
ORDER BY seq
