"""Pins a read to one point on both time axes, and pages through what it finds."""

import base64
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

import orjson
from pydantic import TypeAdapter

from kg import ids, instants, slots
from kg.directory import Directory, lookup_key
from kg.engine import Call
from kg.errors import Invalid, NotFound
from kg.predicates import Meaning
from kg.records import Entity
from kg.schemas.reads import Paged, Read
from kg.stores.base import Row

T = TypeVar("T")
_CURSOR = TypeAdapter(tuple[str, int, int])
LARGEST_FETCH = 4000


def write_cursor(position: str, valid_at: int, known_at: int) -> str:
    return base64.urlsafe_b64encode(orjson.dumps([position, valid_at, known_at])).decode().rstrip("=")


def read_cursor(cursor: str) -> tuple[str, int, int]:
    try:
        position, valid_at, known_at = _CURSOR.validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise bad_cursor() from None
    if min(valid_at, known_at) < instants.EARLIEST or max(valid_at, known_at) > instants.LATEST:
        raise bad_cursor()
    return position, valid_at, known_at


def bad_cursor() -> Invalid:
    return Invalid("cursor", "is not one of this list's; pass the `next` of the page before, unchanged")


class Snapshot:
    def __init__(self, call: Call, request: Read) -> None:
        self.space, self.run = call.space, call.engine.store.read
        if names := request.names():
            lookups = list({lookup_key(call.space, name) for name in names})
            self.head, named = call.engine.head_and_named(call.space, lookups)
        else:
            self.head, named = call.engine.head(call.space), None
        self.position = ""
        self.list_name = type(request).__name__
        self.known_at = self.clamp(self.instant(request.known_at, "known_at", instants.LATEST))
        now = max(call.engine.clock(), self.clamp(instants.LATEST))
        self.valid_at = self.instant(request.valid_at, "valid_at", now)
        if isinstance(request, Paged) and request.cursor is not None:
            position, valid_at, known_at = read_cursor(request.cursor)
            other_times = known_at > self.known_at or (request.valid_at is not None and valid_at != self.valid_at)
            if other_times or not position.startswith(self._list_mark()):
                raise bad_cursor()
            self.position, self.valid_at, self.known_at = position.removeprefix(self._list_mark()), valid_at, known_at
        self.directory = Directory(self.run, call.space, self.known_at)
        self.directory.look_up(names, named)
        # Items that a query has brought along, by id, and that need not be fetched.
        self.at_hand: dict[str, Row] = {}
        self.declarations = call.engine.memo(self.head).declarations
        self.declarations.catch_up(self.run, self.head.declared_seq)

    def instant(self, text: str | None, field: str, default: int) -> int:
        return default if text is None else instants.parse(text, self.head.time_zone, field).instant

    def clamp(self, known_at: int) -> int:
        """Later changes get later times than the last one, so up to it the record is final."""
        return min(known_at, instants.EARLIEST if self.head.recorded_at is None else self.head.recorded_at)

    def times(self) -> dict[str, Any]:
        return {"valid_at": instants.to_datetime(self.valid_at), "known_at": instants.to_datetime(self.known_at)}

    def point(self) -> Row:
        """The window of `cypher/parts/in_view.cypher` that is just this point."""
        return {
            "first_valid_at": self.valid_at,
            "last_valid_at": self.valid_at,
            "first_known_at": self.known_at,
            "last_known_at": self.known_at,
        }

    def uids(self, item_ids: Iterable[str]) -> list[str]:
        return [f"{self.space}/{each}" for each in item_ids]

    def meaning(self, predicate: str) -> Meaning:
        return self.declarations.meaning(predicate, self.known_at)

    def entity(self, text: str, field: str) -> Entity | None:
        found = self.directory.find(text, field)
        return found and self.directory.root(found)

    def known_entity(self, text: str, field: str) -> Entity:
        if found := self.entity(text, field):
            return found
        raise NotFound(f"{field}: no entity was known as {text!r} at {instants.iso(self.known_at)}")

    def number_in_cursor(self, text: str, most: int) -> int:
        if text and not (text.isascii() and text.isdigit() and int(text) <= most):
            raise bad_cursor()
        return int(text or 0)

    def cursor(self, position: str) -> str:
        return write_cursor(self._list_mark() + position, self.valid_at, self.known_at)

    def _list_mark(self) -> str:
        return ids.short_hash(f"{self.space} {self.list_name}")[:6]

    def page(self, found: Iterable[tuple[str, T]], limit: int) -> tuple[list[T], str | None]:
        """The first `limit` of some (position, item) pairs, and the cursor for the rest."""
        first = list(islice(found, limit + 1))
        return [item for _, item in first[:limit]], self.cursor(first[limit - 1][0]) if len(first) > limit else None

    def newest_first(self, query: str, limit: int, **parameters: Any) -> tuple[list[Row], str | None]:
        """A page of the space's nodes from a query that goes down their uids, and the cursor for the rest."""
        bounds = slots.under(self.space)
        bounds["before"] = min(self.position or bounds["before"], bounds["before"])
        rows = self.run(query, limit=limit + 1, **bounds, **parameters)
        return self.page(((row["node"]["uid"], row["node"]) for row in rows), limit)


def scan(fetch: Callable[[str, int], list[Row]], key: str, after: str, limit: int) -> Iterator[Row]:
    """The rows that `fetch(after, count)` gives in order of a node's `key`, fetched as they are needed."""
    count = limit + 1
    while True:
        rows = fetch(after, count)
        yield from rows
        if len(rows) < count:
            return
        after, count = rows[-1]["node"][key], min(4 * count, LARGEST_FETCH)
