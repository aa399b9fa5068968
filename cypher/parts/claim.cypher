// Claim c, with the standing versions that it supports.
properties(c) AS node,
  [(c)<-[r:SUPPORTED_BY]-(v) WHERE r.recorded_to IS NULL AND v.recorded_to IS NULL | v.id] AS versions
