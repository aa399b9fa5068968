MATCH (s:Space {name: $space})
SET s.spent_day = $day, s.spent_tokens = $tokens
