"""The rows that keep an item's attention, outside the ledger. See `kg/recall/attention.py`."""

from typing import Any

from kg import ids, instants
from kg.stores.base import Row
from kg.writing.draft import Draft
from kg.writing.revision import Revision


def use_row(space: str, item_id: str, now: int, **state: Any) -> Row:
    return (
        {"archived_in": None, "spared": None}
        | state
        | {
            "id": item_id,
            "uid": f"{space}/{item_id}",
            "space": space,
            "noted_at": now,
            "changed": f"{space}/{ids.sortable_time(now)}",
        }
    )


def note_restated(draft: Draft, revision: Revision) -> None:
    """Being told something again is a use of it, if it has had time to fade."""
    supported = (version for version, kind, _ in revision.linked if kind == "SUPPORTED_BY")
    old = {version.id for version in supported if version.recorded_from < draft.now - instants.DAY}
    draft.uses += [use_row(draft.space, each, draft.now, used_at=draft.at) for each in old]
