// For Neo4j Browser, whose styles match labels only.
@version_by_uid
FOREACH (one IN CASE WHEN v.valid_to IS NULL THEN [] ELSE [1] END | SET v:Ended)
FOREACH (one IN CASE WHEN v.recorded_to IS NULL THEN [] ELSE [1] END | SET v:Replaced)
