// A running job is due again when its lease ends.
MATCH (n:Job)
WHERE n.due > $after AND n.due < $before AND ($has_model OR NOT n.needs_model)
RETURN n.space AS space, n.id AS id, n.due AS due
ORDER BY n.due LIMIT $limit
