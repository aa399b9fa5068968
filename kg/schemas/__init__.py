"""The requests and replies of every operation."""
