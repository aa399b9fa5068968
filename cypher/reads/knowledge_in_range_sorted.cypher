MATCH (v:Knowledge)
WHERE v.key > $first AND v.key < $before
  AND @wanted
  AND v[$order] > $after
WITH v ORDER BY v[$order] LIMIT $limit
RETURN @version
