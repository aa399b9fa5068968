"""The one write path. Start at `commit`."""
