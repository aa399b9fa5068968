// Of the versions in a range that stood at one time, the one that starts last.
MATCH (v:Knowledge)
WHERE v.key > $after AND v.key < $before
  AND v.recorded_from <= $known_at AND (v.recorded_to IS NULL OR v.recorded_to > $known_at)
RETURN @version
ORDER BY v.key DESC LIMIT 1
