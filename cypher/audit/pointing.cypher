// The nodes with an edge to any of $rows.
UNWIND $rows AS uid
MATCH (:$$1 {uid: uid})<-[:$$2]-(n:$$3)
RETURN DISTINCT n.uid AS uid
