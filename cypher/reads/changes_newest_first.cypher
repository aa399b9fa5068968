MATCH (n:Change)
WHERE n.uid > $after AND n.uid < $before
  AND @journal_filter
RETURN @change AS node
ORDER BY n.uid DESC LIMIT $limit
