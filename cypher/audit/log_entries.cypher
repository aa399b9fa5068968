// The jobs or served entries that may hold one of $ids, or all of them if that is null.
MATCH (n:$$1)
WHERE n.uid > $after AND n.uid < $before
  AND ($ids IS NULL OR n.planned IS NOT NULL OR any(id IN n.ids WHERE id IN $ids)
    OR any(id IN coalesce(n.held, []) WHERE id IN $ids))
RETURN n.uid AS uid, properties(n) AS node
ORDER BY n.uid LIMIT $limit
