// What derives from an item
// All that rests on something, and so would be in doubt if it were wrong. Give the id of a version, claim, event or
// conflict, or the first words of a fact's caption.
:param {space: "demo", id: "Heron uses PostgreSQL, because", known_at: null};
// Times go to UTC first, because Neo4j does not count one instant in two zones as equal.
WITH datetime({datetime: coalesce(datetime($known_at), datetime()), timezone: "Z"}) AS known
CALL (known) {
  MATCH (item:Knowledge|Memory|Claim|Event|Conflict {uid: $space + "/" + $id})
  WHERE item.recorded_from <= known
  RETURN item
  UNION
  // The service's own ids have no spaces, so they never pay for this search.
  WITH known WHERE $id CONTAINS " "
  MATCH (item:Knowledge|Memory)
  WHERE item.uid STARTS WITH $space + "/" AND item.name STARTS WITH $id
    AND item.recorded_from <= known AND (item.recorded_to IS NULL OR item.recorded_to > known)
  RETURN item
}
// A version or a conflict stands for its claims. What replaced a version is shown for this first one only.
UNWIND [item] + [(item)<-[:SUPERSEDES]-(next) WHERE next.recorded_from <= known | next]
  + [(item)-[r:SUPPORTED_BY|DISPUTES]->(claim)
    WHERE (r.recorded_from IS NULL OR r.recorded_from <= known) AND (r.recorded_to IS NULL OR r.recorded_to > known)
    | claim] AS start
// An edge with no period of its own came with its newer node.
MATCH (start)<-[r:SUPPORTED_BY|CLOSED_BY|DERIVED_FROM|CONCERNS
  WHERE coalesce(r.recorded_from, startNode(r).recorded_from) <= known
    AND (r.recorded_to IS NULL OR r.recorded_to > known)
]-*(node)
WITH DISTINCT known, node
RETURN coalesce(node.name, node.text, node.mode + " " + coalesce(node.predicate, node.about), node.kind) AS caption,
  node,
  [(node)<-[r:SUPPORTED_BY|CLOSED_BY|DERIVED_FROM|CONCERNS]-(far)
    WHERE coalesce(r.recorded_from, far.recorded_from) <= known AND (r.recorded_to IS NULL OR r.recorded_to > known)
    | r] AS edges
ORDER BY node.recorded_from, node.id
