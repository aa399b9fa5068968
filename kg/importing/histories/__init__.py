"""Readers of conversations, documents and other memory services. Each is a generator of items and touches no store."""
