@version_by_uid
RETURN properties(v) AS node,
  [(v)-[r:SUPPORTED_BY|CLOSED_BY|MENTIONS]->(n) WHERE r.recorded_to IS NULL | [type(r), n.id]] AS links
