CALL () {
  UNWIND $from_events AS pair
  MATCH (a:Claim {uid: pair[0]})
  MATCH (b:Event {uid: pair[1]})
  CREATE (a)-[:DERIVED_FROM]->(b)
}
CALL () {
  UNWIND $from_claims AS pair
  MATCH (a:Claim {uid: pair[0]})
  MATCH (b:Claim {uid: pair[1]})
  CREATE (a)-[:DERIVED_FROM]->(b)
}
CALL () {
  UNWIND $concerns AS pair
  MATCH (a:Claim {uid: pair[0]})
  MATCH (b:Claim {uid: pair[1]})
  CREATE (a)-[:CONCERNS]->(b)
}
CALL () {
  UNWIND $describes AS pair
  MATCH (a:Entity {uid: pair[0]})
  MATCH (b:Claim {uid: pair[1]})
  CREATE (a)-[:SUPPORTED_BY {recorded_from: $recorded_at}]->(b)
}
CALL () {
  UNWIND $mentions AS pair
  MATCH (a:Event {uid: pair[0]})
  MATCH (b:Entity {uid: pair[1]})
  CREATE (a)-[:MENTIONS {recorded_from: $recorded_at}]->(b)
}
