UNWIND $rows AS uid
MATCH (n:$$1 {uid: uid})
RETURN @whole_node
