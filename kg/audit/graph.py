"""Some of a space as plain nodes and edges: as the store has it, or as its ledger says that it should be."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from kg import ids, slots
from kg.stores.base import Row, Run

LEDGER = ("Predicate", "Entity", "Event", "Claim")
VERSIONS = ("Knowledge", "Memory")
DERIVED = (*VERSIONS, "Conflict", "Name", "Slot")
LABELS = ("Change", *LEDGER, *DERIVED)
_PAGE = 2000
# A change lists all that it did, so a few are as large as many other nodes.
_PAGE_OF_CHANGES = 200
_BY_PREFIX = {"c": "Claim", "k": "Knowledge", "m": "Memory", "n": "Entity", "x": "Conflict"}
# A node's label and uid, and an edge's type, target uid and record period.
Key = tuple[str, str]
Edge = list[Any]


def label_of(item_id: str) -> str:
    return _BY_PREFIX.get(item_id[0], "Event") if ids.could_be_ours(item_id, item_id[:1]) else "Event"


def id_in(uid: str) -> str:
    return uid.partition("/")[2]


def pages(run: Run, space: str, query: str, **parameters: Any) -> Iterator[Row]:
    """The rows of a query over a space's uids, with one page in memory at a time."""
    parameters = slots.all_uids(space) | parameters
    limit = _PAGE_OF_CHANGES if ":Change" in query else _PAGE
    while True:
        rows = run(query, limit=limit, **parameters)
        yield from rows
        if len(rows) < limit:
            return
        parameters["after"] = rows[-1]["uid"]


def identity(label: str, node: Row, edges: Iterable[Edge] = ()) -> str | None:
    """What tells a computed node from all others, so that computing it again can give it its id again."""
    if label in VERSIONS:
        fact = str(node.get("fact_key")).rpartition("/")[0]
        return repr([fact, *map(node.get, ("valid_from", "valid_to", "recorded_from"))])
    if label == "Conflict":
        return repr([*map(node.get, ("recorded_from", "kind", "claims", "predicate", "judgement"))])
    return repr([node.get("lookup"), [edge[1] for edge in edges]]) if label == "Name" else None


class Graph:
    def __init__(self, space: str) -> None:
        self.space = space
        self.nodes: dict[str, dict[str, Row]] = {label: {} for label in LABELS}
        self.edges: defaultdict[Key, list[Edge]] = defaultdict(list)
        self.more_labels: dict[Key, list[str]] = {}

    def add(self, label: str, row: Row) -> None:
        """The node in a row of `cypher/parts/whole_node.cypher`."""
        key = label, row["node"]["uid"]
        self.nodes[label][key[1]] = row["node"]
        if row["edges"]:
            self.edges[key] = row["edges"]
        if len(row["labels"]) > 1:
            self.more_labels[key] = sorted(set(row["labels"]) - {label})

    def uid(self, item_id: str) -> str:
        return f"{self.space}/{item_id}"

    def key(self, item_id: str) -> Key:
        return label_of(item_id), self.uid(item_id)

    def item(self, item_id: str) -> Row | None:
        return self.nodes[label_of(item_id)].get(self.uid(item_id))

    def keys(self) -> list[Key]:
        return [(label, uid) for label, nodes in self.nodes.items() for uid in nodes]
