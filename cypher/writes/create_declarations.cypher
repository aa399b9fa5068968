UNWIND $rows AS row
CREATE (n:Predicate)
SET n = row
