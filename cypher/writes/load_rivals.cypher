// The standing versions of each rivalry that begin by one time and last beyond another.
UNWIND $rows AS row
CALL (row) {
  MATCH (v:Knowledge {rivalry: row.rivalry})
  WHERE v.valid_from <= row.begun_at AND (v.valid_to IS NULL OR v.valid_to > row.lasts_to)
    AND (row.lasts_to IS NOT NULL OR v.valid_to IS NULL)
  RETURN v LIMIT $limit
}
RETURN properties(v) AS node
