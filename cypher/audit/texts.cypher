// All that a caller may have written in a claim or event.
MATCH (n:$$1)
WHERE n.uid > $after AND n.uid < $before AND (n.text IS NOT NULL OR n.value IS NOT NULL OR n.details IS NOT NULL)
RETURN n.uid AS uid, n.text AS text, n.value AS value, n.details AS details, n.author AS author, n.role AS role,
  n.session AS session
ORDER BY n.uid LIMIT $limit
