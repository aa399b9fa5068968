// For a diff, leave out what fills the whole window. $mark is a cheap first test for a tag or a kind.
@in_view
  AND CASE WHEN $changed_only
    THEN v.recorded_from > $first_known_at OR v.valid_from > $first_valid_at
      OR coalesce(v.recorded_to <= $last_known_at, false) OR coalesce(v.valid_to <= $last_valid_at, false)
    ELSE true END
  AND CASE WHEN $mark IS NULL THEN true ELSE v.marks CONTAINS $mark END
