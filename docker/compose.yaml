# The service on Neo4j, with Browser. Set KG_ADMIN_KEY and KG_NEO4J_PASSWORD first; see docs/analysts.md.
services:
  erstwhile:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: ["kg", "serve", "--demo"]
    environment:
      KG_ADMIN_KEY: ${KG_ADMIN_KEY:?set KG_ADMIN_KEY to a long random string}
      KG_NEO4J_URI: bolt://neo4j:7687
      KG_NEO4J_PASSWORD: ${KG_NEO4J_PASSWORD:?set KG_NEO4J_PASSWORD to 8 or more characters, with no slash}
      # For the console's links, so these are addresses as a browser on the host sees them.
      KG_NEO4J_BROWSER: http://localhost:7474
      KG_NEO4J_BROWSER_DBMS: bolt://localhost:7687
    ports:
      - 127.0.0.1:8642:8642
    volumes:
      - erstwhile:/data
    depends_on:
      neo4j:
        condition: service_healthy
    restart: unless-stopped

  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${KG_NEO4J_PASSWORD:?set KG_NEO4J_PASSWORD to 8 or more characters, with no slash}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    healthcheck:
      test: ["CMD-SHELL", 'cypher-shell -u neo4j -p "$${NEO4J_AUTH#neo4j/}" "RETURN 1"']
      interval: 10s
      timeout: 20s
      retries: 12
      start_period: 30s
    restart: unless-stopped

# Named in full, since the project's default name is only that of this folder.
volumes:
  erstwhile:
    name: erstwhile-data
  neo4j:
    name: erstwhile-neo4j
