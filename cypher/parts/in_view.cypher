// Version v meets a window on both time axes. A point is a window whose first and last instants are equal.
v.recorded_from <= $last_known_at AND (v.recorded_to IS NULL OR v.recorded_to > $first_known_at)
  AND v.valid_from <= $last_valid_at AND (v.valid_to IS NULL OR v.valid_to > $first_valid_at)
