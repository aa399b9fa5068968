"""Search in words, and context packs. Start at `search`."""
