"""The Python client. The command shares its transport, so that part imports no schemas."""
