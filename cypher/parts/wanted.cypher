// For a diff, leave out what fills the whole window. $mark is a cheap first test for a tag or a kind.
@in_view
  AND NOT ($changed_only AND v.recorded_from <= $first_known_at AND v.valid_from <= $first_valid_at
    AND (v.recorded_to IS NULL OR v.recorded_to > $last_known_at)
    AND (v.valid_to IS NULL OR v.valid_to > $last_valid_at))
  AND ($mark IS NULL OR v.marks CONTAINS $mark)
