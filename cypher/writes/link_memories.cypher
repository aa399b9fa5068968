CALL () {
  UNWIND $MENTIONS AS pair
  MATCH (a:Memory {uid: pair[0]})
  MATCH (b:Entity {uid: pair[1]})
  CREATE (a)-[:MENTIONS {recorded_from: $recorded_at}]->(b)
}
CALL () {
  UNWIND $SUPPORTED_BY AS pair
  MATCH (a:Memory {uid: pair[0]})
  MATCH (b:Claim {uid: pair[1]})
  CREATE (a)-[:SUPPORTED_BY {recorded_from: $recorded_at}]->(b)
}
CALL () {
  UNWIND $CLOSED_BY AS pair
  MATCH (a:Memory {uid: pair[0]})
  MATCH (b:Claim {uid: pair[1]})
  CREATE (a)-[:CLOSED_BY {recorded_from: $recorded_at}]->(b)
}
CALL () {
  UNWIND $SUPERSEDES AS pair
  MATCH (a:Memory {uid: pair[0]})
  MATCH (b:Memory {uid: pair[1]})
  CREATE (a)-[:SUPERSEDES]->(b)
}
