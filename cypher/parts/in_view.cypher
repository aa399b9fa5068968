// Version v meets a window on both time axes. A point is a window whose first and last instants are equal.
// With an OR for the open ends, Neo4j would scan a range once for each side, and lose the index's order.
v.recorded_from <= $last_known_at AND coalesce(v.recorded_to > $first_known_at, true)
  AND v.valid_from <= $last_valid_at AND coalesce(v.valid_to > $first_valid_at, true)
