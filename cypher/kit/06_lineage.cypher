// Lineage
// Why something is believed: its claims and their sources, what closed it, what it replaced, and the changes that
// recorded them. Give the id of a version, claim, event or conflict, or the first words of a fact's caption.
:param {space: "demo", id: "Heron primary database PostgreSQL", known_at: null};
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
// A claim stands for the versions that it supports, and a conflict for its claims.
UNWIND [item] + [(item)-[:DISPUTES]->(claim) | claim] + [(item)<-[r:SUPPORTED_BY]-(v:Knowledge|Memory)
  WHERE r.recorded_from <= known AND (r.recorded_to IS NULL OR r.recorded_to > known)
    AND v.recorded_from <= known AND (v.recorded_to IS NULL OR v.recorded_to > known) | v] AS start
MATCH (start)-[r:SUPPORTED_BY|CLOSED_BY|SUPERSEDES|DERIVED_FROM|CONCERNS
  WHERE (r.recorded_from IS NULL OR r.recorded_from <= known) AND (r.recorded_to IS NULL OR r.recorded_to > known)
]->*(node)
WITH DISTINCT known, node
RETURN coalesce(node.name, node.text, node.mode + " " + coalesce(node.predicate, node.about), node.kind) AS caption,
  node,
  [(node)-[r:SUPPORTED_BY|CLOSED_BY|SUPERSEDES|DERIVED_FROM|CONCERNS|DISPUTES]->()
    WHERE (r.recorded_from IS NULL OR r.recorded_from <= known) AND (r.recorded_to IS NULL OR r.recorded_to > known)
    | r] AS edges,
  [path = (node)-[:RECORDED_IN|APPROVED_IN|RETRACTED_IN]->(change) WHERE change.recorded_at <= known | path] AS changes
ORDER BY node.recorded_from DESC, node.id
