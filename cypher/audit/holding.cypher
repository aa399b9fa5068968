// The nodes with any of $words in one property, or with that property at all if $words is null.
MATCH (n:$$1)
WHERE n.uid > $after AND n.uid < $before AND n.$$2 IS NOT NULL
  AND ($words IS NULL OR any(word IN $words WHERE n.$$2 CONTAINS word))
RETURN n.uid AS uid, n.$$2 AS text
ORDER BY n.uid LIMIT $limit
