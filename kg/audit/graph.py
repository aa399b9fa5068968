"""A whole space as plain nodes and edges: as the store has it, or as its ledger says that it should be."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from kg import ids, slots
from kg.stores.base import Row, Run

LEDGER = ("Predicate", "Entity", "Event", "Claim")
VERSIONS = ("Knowledge", "Memory")
DERIVED = (*VERSIONS, "Conflict", "Name", "Slot")
LABELS = ("Change", *LEDGER, *DERIVED)
_PAGE = 5000
_BY_PREFIX = {"c": "Claim", "k": "Knowledge", "m": "Memory", "n": "Entity", "x": "Conflict"}
# A node's label and uid, and an edge's type, target uid and record period.
Key = tuple[str, str]
Edge = list[Any]


def label_of(item_id: str) -> str:
    return _BY_PREFIX.get(item_id[0], "Event") if ids.could_be_ours(item_id, item_id[:1]) else "Event"


def id_in(uid: str) -> str:
    return uid.partition("/")[2]


def pages(run: Run, space: str, label: str) -> Iterator[Row]:
    bounds = slots.all_uids(space)
    while rows := run(f"audit/nodes:{label}", limit=_PAGE, **bounds):
        yield from rows
        bounds["after"] = rows[-1]["node"]["uid"]


class Graph:
    def __init__(self, space: str) -> None:
        self.space = space
        self.nodes: dict[str, dict[str, Row]] = {label: {} for label in LABELS}
        self.edges: defaultdict[Key, list[Edge]] = defaultdict(list)
        self.more_labels: dict[Key, list[str]] = {}

    @classmethod
    def load(cls, run: Run, space: str) -> "Graph":
        """Call under the space's lock."""
        graph = cls(space)
        for label in LABELS:
            for row in pages(run, space, label):
                key = label, row["node"]["uid"]
                graph.nodes[label][key[1]] = row["node"]
                if row["edges"]:
                    graph.edges[key] = row["edges"]
                if len(row["labels"]) > 1:
                    graph.more_labels[key] = sorted(set(row["labels"]) - {label})
        return graph

    def uid(self, item_id: str) -> str:
        return f"{self.space}/{item_id}"

    def item(self, item_id: str) -> Row | None:
        return self.nodes[label_of(item_id)].get(self.uid(item_id))

    def __len__(self) -> int:
        return sum(map(len, self.nodes.values()))
