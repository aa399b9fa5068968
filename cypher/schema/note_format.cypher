MERGE (f:StoreFormat {name: "erstwhile"})
SET f.version = CASE WHEN f.version > $version THEN f.version ELSE $version END
