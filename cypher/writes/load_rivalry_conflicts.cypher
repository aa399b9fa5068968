UNWIND $rivalries AS rivalry
MATCH (n:Conflict {rivalry: rivalry})
RETURN properties(n) AS node
