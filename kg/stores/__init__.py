"""Thin runners for the queries in `cypher/`, one for each database engine."""
