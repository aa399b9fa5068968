"""Memory for coding agents in a git repository: its set-up, and records that travel with git. Needs no engine."""
