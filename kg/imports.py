"""An import is the changes that were written under one `import_id`."""

from kg.engine import Call
from kg.schemas.reads import GetImport
from kg.schemas.replies import Import
from kg.stores.base import Run


def mark(space: str, import_id: str) -> str:
    """The `run` of its changes, and of those that rolled it back."""
    return f"{space}/import/{import_id}"


def history(run: Run, space: str, import_id: str) -> Import:
    found = Import(id=import_id, changes=[], rollbacks=0)
    for row in run("curation/run_changes", run=mark(space, import_id)):
        if row["operation"] == "undo":
            found.changes, found.rollbacks = [], found.rollbacks + 1
        else:
            found.changes.append(row["seq"])
    return found


def get_import(call: Call, request: GetImport) -> Import:
    """List the changes that an import has made since it was last rolled back."""
    return history(call.engine.store.read, call.engine.head(call.space).name, request.id)
