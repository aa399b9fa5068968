MATCH (v:$$1)
WHERE v.uid > $after AND v.uid < $before AND v.recorded_to IS NULL
  AND v.valid_from <= $valid_at AND (v.valid_to IS NULL OR v.valid_to > $valid_at)
  AND size([(v)-[r:SUPPORTED_BY]->(c) WHERE r.recorded_to IS NULL
    AND (c.details CONTAINS '"sources":' OR c.details CONTAINS '"origin":') | c.id]) = 0
RETURN count(v) AS count
