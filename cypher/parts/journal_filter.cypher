n.recorded_at <= $known_at AND n.recorded_at >= $since_at AND n.recorded_at < $until_at
  AND ($actor IS NULL OR n.actor = $actor OR n.key = $actor)
  AND ($cause IS NULL OR n.cause = $cause OR $cause IN n.causes)
