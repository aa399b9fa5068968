"""A copy of a space in a temporary file with no name, so that only the part being replayed is in memory."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from kg import slots
from kg.audit.graph import DERIVED, LABELS, Edge, Graph, Key, id_in, identity, label_of, pages
from kg.stores.base import Row, Run

_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -32000;
CREATE TABLE nodes (label TEXT, uid TEXT, row BLOB, UNIQUE (label, uid));
CREATE TABLE identities (identity TEXT, uid TEXT, PRIMARY KEY (identity, uid)) WITHOUT ROWID;
CREATE TABLE accounted (label TEXT, uid TEXT, PRIMARY KEY (label, uid)) WITHOUT ROWID;
CREATE TABLE shares (seq INTEGER, share BLOB);
CREATE INDEX shares_by_seq ON shares (seq);
"""


class Spool:
    """Rows are those of `cypher/parts/whole_node.cypher`, pickled because a tampered one may hold any type."""

    def __init__(self, space: str) -> None:
        self.space = space
        self._file = sqlite3.connect("")
        self._file.executescript(_TABLES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def copy_from(self, run: Run) -> None:
        """Call under the space's lock. A transaction that is tried again starts afresh."""
        self._file.executescript("DELETE FROM nodes; DELETE FROM identities")
        for label in LABELS:
            for row in pages(run, self.space, f"audit/nodes:{label}"):
                self.add(label, row["node"], row["edges"], row["labels"])

    def add(self, label: str, node: Row, edges: Sequence[Edge] = (), labels: Sequence[str] = ()) -> None:
        row = pickle.dumps({"node": node, "edges": edges, "labels": labels})
        self._file.execute("INSERT OR REPLACE INTO nodes VALUES (?, ?, ?)", (label, node["uid"], row))
        if known_by := identity(label, node, edges):
            self._file.execute("INSERT OR IGNORE INTO identities VALUES (?, ?)", (known_by, node["uid"]))

    def key(self, item_id: str) -> Key:
        return label_of(item_id), f"{self.space}/{item_id}"

    def count(self, label: str) -> int:
        return int(self._file.execute("SELECT count(*) FROM nodes WHERE label = ?", (label,)).fetchone()[0])

    def uids(self, label: str) -> Iterator[str]:
        return (uid for (uid,) in self._file.execute("SELECT uid FROM nodes WHERE label = ?", (label,)))

    def rows(self, label: str) -> Iterator[Row]:
        found = self._file.execute("SELECT row FROM nodes WHERE label = ? ORDER BY uid", (label,))
        return (pickle.loads(row) for (row,) in found)

    def nodes(self, label: str) -> Iterator[Row]:
        return (row["node"] for row in self.rows(label))

    def _row(self, key: Key) -> Row | None:
        found = self._file.execute("SELECT row FROM nodes WHERE label = ? AND uid = ?", key).fetchone()
        return pickle.loads(found[0]) if found else None

    def node(self, label: str, uid: str) -> Row | None:
        return row["node"] if (row := self._row((label, uid))) else None

    def change(self, seq: int) -> Row:
        if (change := self.node("Change", slots.of_change(self.space, seq))) is None:
            raise KeyError(seq)
        return change

    def graph(self, keys: Iterable[Key]) -> Graph:
        """Of those that are there."""
        graph = Graph(self.space)
        for key in keys:
            if row := self._row(key):
                graph.add(key[0], row)
        return graph

    def known_ids(self, known_by: str | None) -> list[str]:
        found = self._file.execute("SELECT uid FROM identities WHERE identity = ? ORDER BY uid", (known_by,))
        return [id_in(uid) for (uid,) in found]

    def account_for(self, keys: Iterable[Key], shares: dict[int, Row]) -> None:
        """Note the nodes that a replay gave, and its share in the lists of each change."""
        derived = (key for key in keys if key[0] in DERIVED)
        self._file.executemany("INSERT OR IGNORE INTO accounted VALUES (?, ?)", derived)
        pickled = ((seq, pickle.dumps(share)) for seq, share in shares.items())
        self._file.executemany("INSERT INTO shares VALUES (?, ?)", pickled)

    def is_accounted(self, key: Key) -> bool:
        return bool(self._file.execute("SELECT 1 FROM accounted WHERE label = ? AND uid = ?", key).fetchone())

    def unaccounted(self) -> Iterator[Key]:
        query = "SELECT label, uid FROM nodes WHERE label = ?1 EXCEPT SELECT label, uid FROM accounted WHERE label = ?1"
        for label in DERIVED:
            yield from self._file.execute(query, (label,))

    def shares(self, seq: int) -> list[Row]:
        found = self._file.execute("SELECT share FROM shares WHERE seq = ? ORDER BY rowid", (seq,))
        return [pickle.loads(share) for (share,) in found]
