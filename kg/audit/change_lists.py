"""A change's lists of what it did. They are outside its hash, and each part of the space has its share in them."""

from collections.abc import Container, Sequence
from typing import Any

import orjson

from kg.records import to_json
from kg.schemas.fields import MOST_ITEMS
from kg.stores.base import Row

_REPLAYED = ("opened", "closed", "conflicts", "held", "retracted")
_BLANK: Row = {name: [] for name in (*_REPLAYED, "entities", "ids", "jobs", "notices")} | {"truncated": False}
_MOST_LISTED = 2 * MOST_ITEMS


def parsed(text: Any) -> Any:
    try:
        return orjson.loads(text)
    except (ValueError, TypeError):
        return text


def touched_by(change: Row) -> list[str]:
    try:
        return [each for each in orjson.loads(change["touched"])[1] if isinstance(each, str)]
    except (ValueError, LookupError, TypeError):
        return []


def share(change: Row, without: Container[str]) -> Row:
    outcome, (entities, items) = orjson.loads(change["outcome"]), orjson.loads(change["touched"])
    lists = {name: outcome[name] for name in _REPLAYED} | {"entities": entities, "items": items}
    kept: Row = {name: [each for each in listed if each not in without] for name, listed in lists.items()}
    return kept | {"truncated": outcome["truncated"]}


def relisted(found: Row, shares: Sequence[Row]) -> Row | None:
    """The change with the lists that these shares add up to, if they are not the ones that it has."""
    right = {name: [each for some in shares for each in some[name]] for name in (*_REPLAYED, "entities", "items")}
    outcome, touched = parsed(found.get("outcome")), parsed(found.get("touched"))
    if not (readable := isinstance(outcome, dict) and outcome.keys() == _BLANK.keys()):
        outcome = _BLANK
    try:
        # A list that was cut short may have been cut elsewhere.
        same = outcome["truncated"] or all(sorted(outcome[name]) == sorted(right[name]) for name in _REPLAYED)
        if readable and same and set(right["items"]) <= set(touched[1]):
            return None
    except (TypeError, LookupError):
        pass
    cut = any(some["truncated"] for some in shares) or any(len(right[name]) > _MOST_LISTED for name in _REPLAYED)
    lists = {name: right[name][:_MOST_LISTED] for name in _REPLAYED} | {"truncated": outcome["truncated"] or cut}
    return found | {"outcome": to_json(outcome | lists), "touched": to_json([right["entities"], right["items"]])}
