"""The review console: static files, served by `api/rest/console.py`."""
