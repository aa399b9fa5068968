// Edge r to or from node n stood at $known_at. An edge with no period of its own came with its newer node.
coalesce(r.recorded_from, n.recorded_from) <= $known_at AND (r.recorded_to IS NULL OR r.recorded_to > $known_at)
