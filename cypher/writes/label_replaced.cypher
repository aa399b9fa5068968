// For Neo4j Browser, whose styles match labels only.
@item
SET item:Replaced
