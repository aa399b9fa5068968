(n.uid IS NULL OR NOT n.uid STARTS WITH $prefix)
