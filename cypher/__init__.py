"""Every query, one a file. Installed as `kg_cypher`."""
