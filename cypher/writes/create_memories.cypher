UNWIND $rows AS row
CREATE (n:Memory)
SET n = row
