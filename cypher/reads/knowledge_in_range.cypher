MATCH (v:Knowledge)
WHERE v.key > $after AND v.key < $before
  AND @wanted
RETURN @version
ORDER BY v.key LIMIT $limit
