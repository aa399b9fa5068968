"""Readers that turn files into claims. They never touch a store."""
