// Node n is not filed in the space, and yet claims to be of it or can be reached from it.
(n.uid IS NULL OR NOT n.uid STARTS WITH $prefix)
  AND (n.space = $space OR n.key STARTS WITH $prefix OR n.page STARTS WITH $prefix OR n.lookup STARTS WITH $prefix
    OR size([(n)-->(m) WHERE m.space = $space | m.uid]) > 0)
