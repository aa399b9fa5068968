CALL () {
  UNWIND $OBJECT AS pair
  MATCH (a:Knowledge {uid: pair[0]})
  MATCH (b:Entity {uid: pair[1]})
  CREATE (a)-[:OBJECT]->(b)
}
CALL () {
  UNWIND $SUPPORTED_BY AS pair
  MATCH (a:Knowledge {uid: pair[0]})
  MATCH (b:Claim {uid: pair[1]})
  CREATE (a)-[:SUPPORTED_BY {recorded_from: $recorded_at}]->(b)
}
CALL () {
  UNWIND $CLOSED_BY AS pair
  MATCH (a:Knowledge {uid: pair[0]})
  MATCH (b:Claim {uid: pair[1]})
  CREATE (a)-[:CLOSED_BY {recorded_from: $recorded_at}]->(b)
}
CALL () {
  UNWIND $SUPERSEDES AS pair
  MATCH (a:Knowledge {uid: pair[0]})
  MATCH (b:Knowledge {uid: pair[1]})
  CREATE (a)-[:SUPERSEDES]->(b)
}
