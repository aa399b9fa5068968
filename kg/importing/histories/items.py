"""What a reader gives: the body of one write, with what places it among the others."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

Json = dict[str, Any]
Route = Literal["events", "memories", "knowledge", "entities", "endings", "links"]


@dataclass(slots=True)
class Item:
    route: Route
    key: str
    """The same in every export that holds this item."""
    body: Json
    at: datetime
    """When a peer recorded it, or else when it occurred."""
    needs: dict[str, list[str]] = field(default_factory=dict)
    """The fields of the body that take ids, each with the keys of the items that it means."""
    interpret: bool = False
    revised_at: datetime | None = None
    """When it was last written, if its peer rewrites texts in place."""


@dataclass(slots=True)
class Options:
    author: str | None = None
    group: str | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    """Readers count here what they pass over, by a description in the plural."""


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:24]


def moment(given: str | float | datetime) -> datetime:
    """Every source here means UTC by a time with no offset, whatever the space's zone."""
    if isinstance(given, str):
        given = datetime.fromisoformat(given)
    if not isinstance(given, datetime):
        return datetime.fromtimestamp(float(given), UTC)
    return given if given.tzinfo else given.replace(tzinfo=UTC)


def stated(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def event(key: str, text: str, role: str, at: datetime, interpret: bool = False, **fields: Any) -> Item:
    return Item("events", key, stated(text=text, role=role, occurred_at=at, **fields), at, interpret=interpret)


def memory(key: str, text: str, at: datetime, supersedes: list[str] | None = None, **fields: Any) -> Item:
    body = stated(**{"text": text, "valid_from": at, "source_class": "import"} | fields)
    return Item("memories", key, body, at, stated(supersedes=supersedes))


def ending(key: str, valid_to: datetime, at: datetime, inferred: str | None = None) -> Item:
    body = stated(valid_to=valid_to, reason=inferred and f"inferred: {inferred}")
    return Item("endings", f"{key}/end/{valid_to.isoformat()}", body, at, {"ids": [key]})
