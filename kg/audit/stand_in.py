"""A store in memory that answers just the queries of the write path, so that the real one can replay a ledger."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any

from kg.audit.graph import Edge, Graph, id_in, label_of
from kg.stores.base import Row

_INDEXED = ("page", "rivalry", "lookup", "subject", "object", "target")
_LABELS = {
    "declarations": "Predicate",
    "entities": "Entity",
    "events": "Event",
    "claims": "Claim",
    "knowledge": "Knowledge",
    "memories": "Memory",
    "conflicts": "Conflict",
}
_LEDGER_EDGES = {
    "from_events": "DERIVED_FROM",
    "from_claims": "DERIVED_FROM",
    "concerns": "CONCERNS",
    "describes": "SUPPORTED_BY",
    "mentions": "MENTIONS",
}
_DATED_EDGES = ("SUPPORTED_BY", "CLOSED_BY", "MENTIONS")


class StandIn:
    """Each method stands for the file of its name in `cypher/`."""

    def __init__(self, space: str) -> None:
        self.graph = Graph(space)
        self._nodes, self._edges = self.graph.nodes, self.graph.edges
        self._index: defaultdict[tuple[str, str, str], dict[str, Row]] = defaultdict(dict)
        # Pages by their predicate's key and by their group's, which are the two ranges that are asked for.
        self._pages_under: defaultdict[str, set[str]] = defaultdict(set)
        self._supporting: defaultdict[str, list[tuple[Row, Edge]]] = defaultdict(list)
        self._seq = 0

    def __call__(self, query: str, /, **parameters: Any) -> list[Row]:
        name = query.partition("/")[2]
        verb, _, plural = name.partition("_")
        if verb in ("create", "update") and plural in _LABELS:
            getattr(self, f"_{verb}")(_LABELS[plural], **parameters)
            return []
        return list(getattr(self, "_link" if verb == "link" else f"_{name}")(**parameters) or ())

    def _set(self, label: str, uid: str, changes: Row) -> Row:
        node = self._nodes[label].setdefault(uid, {})
        for name, value in changes.items():
            if name in _INDEXED and node.get(name) != value:
                if name in node:
                    del self._index[label, name, node[name]][uid]
                if value is not None:
                    self._index[label, name, value][uid] = node
                if name == "page" and value:
                    for parts in (3, 4):
                        self._pages_under["/".join(value.split("/")[:parts]) + "/"].add(value)
            if value is None:
                node.pop(name, None)
            else:
                node[name] = value
        return node

    def _having(self, label: str, name: str, values: Iterable[str]) -> list[Row]:
        return [node for value in values for node in self._index.get((label, name, value), {}).values()]

    def _by_uid(self, label: str, uids: Iterable[str]) -> list[Row]:
        return [self._nodes[label][uid] for uid in uids if uid in self._nodes[label]]

    def _join(self, label: str, uid: str, edge_type: str, target: str, recorded_at: int | None = None) -> None:
        edge = [edge_type, target, recorded_at, None]
        self._edges[label, uid].append(edge)
        if edge_type == "SUPPORTED_BY":
            self._supporting[target].append((self._nodes[label][uid], edge))

    def _create(self, label: str, rows: list[Row], change: str | None = None) -> None:
        for row in rows:
            self._set(label, row["uid"], row)
            if label in ("Event", "Claim") and change:
                self._join(label, row["uid"], "RECORDED_IN", change)
            elif label == "Knowledge":
                self._join(label, row["uid"], "SUBJECT", self.graph.uid(row["subject"]))
            for claim_id in row["claims"] if label == "Conflict" else ():
                self._join(label, row["uid"], "DISPUTES", self.graph.uid(claim_id))

    def _update(self, label: str, rows: list[Row]) -> None:
        for row in rows:
            self._set(label, row["uid"], row["changes"])

    def _link(self, recorded_at: int, **pairs: list[list[str]]) -> None:
        for name, some in pairs.items():
            edge_type = _LEDGER_EDGES.get(name, name)
            for source, target in some:
                self._join(
                    label_of(id_in(source)),
                    source,
                    edge_type,
                    target,
                    recorded_at if edge_type in _DATED_EDGES else None,
                )

    def _create_change(self, space: str, change: Row, head: Row) -> None:
        self._nodes["Change"][change["uid"]], self._seq = change, change["seq"]

    def _create_names(self, rows: list[Row]) -> None:
        for row in rows:
            self._set("Name", row["node"]["uid"], row["node"])
            self._join("Name", row["node"]["uid"], "NAMES", row["entity"])

    def _set_cuts(self, rows: list[Row], space: str) -> None:
        for row in rows:
            self._set("Slot", row["uid"], row | {"space": space})

    def _retract(self, uids: list[str], change: str, recorded_at: int) -> None:
        for uid in uids:
            label = label_of(id_in(uid))
            self._set(label, uid, {"recorded_to": recorded_at, "retracted_in": self._seq})
            self._join(label, uid, "RETRACTED_IN", change)
            for node, edge in self._supporting.get(uid, ()):
                if "first_name" in node and edge[3] is None:
                    edge[3] = recorded_at

    def _approve(self, uids: list[str], change: str, recorded_at: int) -> None:
        for uid in uids:
            self._join("Claim", uid, "APPROVED_IN", change)

    def _close_links(self, rows: list[Row], recorded_at: int) -> None:
        for row in rows:
            for edge in self._open_links(row["uid"]):
                if f"{edge[0]} {id_in(edge[1])}" in row["links"]:
                    edge[3] = recorded_at

    def _close_mentions(self, pairs: list[list[str]], recorded_at: int) -> None:
        for event, entity in pairs:
            for edge in self._open_links(event):
                if edge[1] == entity:
                    edge[3] = recorded_at

    def _open_links(self, uid: str) -> list[Edge]:
        return [edge for edge in self._edges[label_of(id_in(uid)), uid] if edge[0] in _DATED_EDGES and edge[3] is None]

    def _claims(self, nodes: Iterable[Row]) -> list[Row]:
        return [{"node": node, "versions": self._standing(node["uid"])} for node in nodes]

    def _standing(self, claim_uid: str) -> list[str]:
        supporting = self._supporting.get(claim_uid, ())
        return [node["id"] for node, edge in supporting if edge[3] is None and "recorded_to" not in node]

    def _load_claims(self, uids: list[str]) -> list[Row]:
        return self._claims(self._by_uid("Claim", uids))

    def _load_claims_concerning(self, uids: list[str]) -> list[Row]:
        return self._claims(
            node for node in self._having("Claim", "target", map(id_in, uids)) if "recorded_to" not in node
        )

    def _load_claims_naming(self, ids: list[str], space: str) -> list[Row]:
        nodes = (node for end in ("subject", "object") for node in self._having("Claim", end, ids))
        return self._claims(node for node in nodes if node["about"] == "knowledge" and "recorded_to" not in node)

    def _load_pages(self, pages: Iterable[str]) -> list[Row]:
        return self._claims(self._having("Claim", "page", pages))

    def _load_page_range(self, after: str, before: str) -> list[Row]:
        return self._load_pages(sorted(self._pages_under.get(after, ())))

    def _load_cuts(self, uids: list[str]) -> list[Row]:
        return self._by_uid("Slot", uids)

    def _load_versions(self, uids: list[str]) -> list[Row]:
        nodes = [*self._by_uid("Knowledge", uids), *self._by_uid("Memory", uids)]
        return [
            {"node": node, "links": [(edge[0], id_in(edge[1])) for edge in self._open_links(node["uid"])]}
            for node in nodes
        ]

    def _load_rivals(self, rows: list[Row], limit: int) -> Iterable[Row]:
        for row in rows:
            begun = (
                node
                for node in self._index.get(("Knowledge", "rivalry", row["rivalry"]), {}).values()
                if node["valid_from"] <= row["begun_at"]
            )
            lasting = (
                node
                for node in begun
                if "valid_to" not in node or (row["lasts_to"] is not None and node["valid_to"] > row["lasts_to"])
            )
            yield from ({"node": node} for node in islice(lasting, limit))

    def _load_rivalry_conflicts(self, rivalries: list[str]) -> list[Row]:
        return [{"node": node} for node in self._having("Conflict", "rivalry", rivalries)]

    def _conflicts_by_id(self, uids: list[str]) -> list[Row]:
        return [{"node": node} for node in self._by_uid("Conflict", uids)]

    def _entities_by_id(self, uids: list[str]) -> list[Row]:
        return [{"node": node} for node in self._by_uid("Entity", uids)]

    def _entities_by_name(self, lookups: list[str]) -> Iterable[Row]:
        for lookup in lookups:
            named = (self._edges["Name", name["uid"]][0][1] for name in self._having("Name", "lookup", [lookup]))
            yield from (
                {"lookup": lookup, "node": node}
                for node in (*self._having("Entity", "lookup", [lookup]), *self._by_uid("Entity", named))
            )

    def _declarations(self, after: str, before: str) -> list[Row]:
        return [{"node": node} for uid, node in sorted(self._nodes["Predicate"].items()) if after < uid < before]
