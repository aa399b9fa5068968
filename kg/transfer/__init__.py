"""All of a space in and out: the ledger file, backups, and copies for people to read."""
