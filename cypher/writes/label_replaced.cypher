// For Neo4j Browser, whose styles match labels only.
@version_by_uid
SET v:Replaced
