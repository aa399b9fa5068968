"""The background work that needs a language model: extraction, summaries and judging. Start at `worker`."""
