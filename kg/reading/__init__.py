"""Reads, each pinned to one point on both time axes. Start at `snapshot`."""
