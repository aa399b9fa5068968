n.occurred_at <= $valid_at AND n.recorded_from <= $known_at AND (n.recorded_to IS NULL OR n.recorded_to > $known_at)
  AND ($session IS NULL OR n.session = $session)
