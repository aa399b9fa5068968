MATCH (f:StoreFormat {name: "erstwhile"})
RETURN f.version AS version
