"""The doors to the engine. Installed as `kg_api`, so imports inside it are relative."""
