CALL () {
  MATCH (n:Conflict)
  WHERE n.uid > $after AND n.uid < $before AND n.recorded_to IS NULL
  RETURN count(n) AS open_conflicts
}
CALL () {
  MATCH (n:Claim)
  WHERE n.held_key > $after AND n.held_key < $before AND n.decided_at IS NULL
  RETURN count(n) AS held
}
CALL () {
  MATCH (n:Job)
  WHERE n.uid > $after AND n.uid < $before AND n.state = "failed"
  RETURN count(n) AS failed_jobs
}
WITH open_conflicts, held, failed_jobs
RETURN open_conflicts, held, failed_jobs
