"""Reads plain English with no model: its clauses, what they state, and whether two of them disagree. No I/O."""
