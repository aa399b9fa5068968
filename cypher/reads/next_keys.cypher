MATCH (v:$$1)
WHERE v.key > $after AND v.key < $before
  AND @wanted
RETURN v.key AS key
ORDER BY v.key LIMIT $limit
