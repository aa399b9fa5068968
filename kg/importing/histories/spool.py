"""A source's items in a temporary file: all read before any is sent, each once, and in the order of their times."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from .items import Item, digest, moment

# Well within the service's limits, which apply after secrets are replaced by marks that may be longer.
_LONGEST_TEXT = 500_000
_LARGEST_METADATUM = 20_000
_COLUMNS = "key, route, body, at, needs, interpret, revised_at"


class Spool:
    """Its items go by the digests of their keys. It also keeps the id that each has in the space."""

    def __init__(self, items: Iterable[Item]) -> None:
        # With no name, SQLite makes a private file that goes when it is closed.
        self._database = sqlite3.connect("")
        self._database.execute(f"CREATE TABLE items ({_COLUMNS}, seconds, UNIQUE (key))")
        self._database.execute("CREATE TABLE ids (key PRIMARY KEY, id) WITHOUT ROWID")
        self.counts: Counter[str] = Counter()
        self.trimmed = 0
        content = hashlib.sha256()
        for item in (part for whole in items for part in _parts(whole)):
            row = self._row(item)
            if self._database.execute("INSERT OR IGNORE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row).rowcount:
                self.counts[item.route] += 1
                content.update(f"{row[0]}{item.body.get('text')}".encode(errors="replace"))
        self.fingerprint = content.hexdigest()[:12]

    def _row(self, item: Item) -> tuple[Any, ...]:
        if metadata := item.body.get("metadata"):
            kept = {name: value for name, value in metadata.items() if len(_json(value)) <= _LARGEST_METADATUM}
            self.trimmed += len(metadata) - len(kept)
            item.body["metadata"] = kept
        needs = {field: [digest(key) for key in keys] for field, keys in item.needs.items()}
        at, revised_at = item.at.isoformat(), item.revised_at and item.revised_at.isoformat()
        body = _json(item.body)
        return digest(item.key), item.route, body, at, _json(needs), item.interpret, revised_at, item.at.timestamp()

    def __iter__(self) -> Iterator[Item]:
        # Those to be interpreted are kept together, since that is a property of a whole write.
        order = self._database.execute("SELECT key FROM items ORDER BY interpret, seconds, rowid")
        return (item for (key,) in order if (item := self.get(key)))

    def get(self, key: str) -> Item | None:
        if not (row := self._database.execute(f"SELECT {_COLUMNS} FROM items WHERE key = ?", [key]).fetchone()):
            return None
        key, route, body, at, needs, interpret, revised_at = row
        revised_at = revised_at and moment(revised_at)
        return Item(route, key, json.loads(body), moment(at), json.loads(needs), bool(interpret), revised_at)

    def id_of(self, key: str) -> str | None:
        """Empty for an item that has been dealt with and has no id."""
        row = self._database.execute("SELECT id FROM ids WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def set_id(self, key: str, item_id: str) -> None:
        self._database.execute("INSERT OR REPLACE INTO ids VALUES (?, ?)", [key, item_id])

    def close(self) -> None:
        self._database.close()


def _parts(item: Item) -> Iterator[Item]:
    if item.route != "events":
        yield item
    elif (text := item.body.get("text", "")).strip():
        for start in range(0, len(text), _LONGEST_TEXT):
            body = item.body | {"text": text[start : start + _LONGEST_TEXT]}
            yield replace(item, key=f"{item.key}+{start}" if start else item.key, body=body)


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime) else float(value) if type(value) is Decimal else str(value)


def _json(value: Any) -> bytes:
    # Half an emoji cannot be stored.
    return json.dumps(value, ensure_ascii=False, default=_plain).encode(errors="replace")
