"""Where the stored graph differs from the replayed one, and the writes that make it the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from kg import slots
from kg.audit.change_lists import parsed, relisted
from kg.audit.graph import DERIVED, LEDGER, VERSIONS, Edge, Graph, Key, id_in, label_of
from kg.stores.base import Row, Run

# A replay has no say in these.
_AS_STORED = ("salt", "digest", "consumed_by")
_JSON = ("marks", "states", "turns", "amended", "forks", "doubts")
_ROWS_A_STATEMENT = 5000


class Difference(NamedTuple):
    kind: Literal["edited", "added", "removed"]
    label: str
    uid: str
    right: Row | None = None
    properties: tuple[str, ...] = ()
    edges: list[Edge] | None = None  # The right ones, if the stored ones differ.
    # The store may page a slot otherwise than a replay does, and be as right.
    harmless: bool = False

    @property
    def key(self) -> Key:
        return self.label, self.uid


def differences(stored: Graph, right: Graph, browsable: bool) -> Iterator[Difference]:
    """Of the nodes that follow from the ledger. See `surplus` for those that do not."""
    for label in (*LEDGER[1:], *DERIVED):
        for uid, node in right.nodes[label].items():
            edges = right.edges.get((label, uid), [])
            if (found := stored.nodes[label].get(uid)) is None:
                yield Difference("removed", label, uid, node, (), edges, harmless=label == "Slot")
                continue
            node = node | {name: found[name] for name in _AS_STORED if name in found and label in LEDGER}
            names = (
                ()
                if node == found
                else tuple(name for name in sorted(node.keys() | found.keys()) if not _same(name, node, found))
            )
            if browsable and label in VERSIONS and stored.more_labels.get((label, uid), []) != _more_labels(node):
                names += ("labels",)
            same_edges = _same_edges(edges, stored.edges.get((label, uid), []))
            if names or not same_edges:
                harmless = label == "Slot" or (names == ("page",) and same_edges and _in_one_slot(node, found))
                yield Difference("edited", label, uid, node, names, None if same_edges else edges, harmless)


def surplus(label: str, uid: str) -> Difference:
    return Difference("added", label, uid, harmless=label == "Slot")


def mislisted(change: Row, shares: Sequence[Row]) -> list[Difference]:
    right = relisted(change, shares)
    return [Difference("edited", "Change", change["uid"], right, ("outcome", "touched"))] if right else []


def _same(name: str, right: Row, found: Row) -> bool:
    return right.get(name) == found.get(name) or (name in _JSON and parsed(right.get(name)) == parsed(found.get(name)))


def _same_edges(right: list[Edge], found: list[Edge]) -> bool:
    return right == found or Counter(map(repr, right)) == Counter(map(repr, found))


def _in_one_slot(right: Row, found: Row) -> bool:
    return "page" in right and slots.slot_of_page(right["page"]) == slots.slot_of_page(str(found.get("page")))


def _more_labels(version: Row) -> list[str]:
    return ["Ended"] * ("valid_to" in version) + ["Replaced"] * ("recorded_to" in version)


def run_rows(run: Run, query: str, rows: list[Any], **parameters: Any) -> list[Row]:
    return [
        row
        for first in range(0, len(rows), _ROWS_A_STATEMENT)
        for row in run(query, rows=rows[first : first + _ROWS_A_STATEMENT], **parameters)
    ]


def by_label(keys: Iterable[Key]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for label, uid in keys:
        found[label].append(uid)
    return found


def mend(run: Run, found: list[Difference], browsable: bool) -> None:
    for label, uids in by_label(each.key for each in found if each.right is None).items():
        run_rows(run, f"audit/delete:{label}", uids)
    nodes = defaultdict(list)
    for each in found:
        if each.right is not None:
            nodes[each.label].append(each.right)
    for label, rows in nodes.items():
        run_rows(run, f"audit/put:{label}", rows)
    for label, uids in by_label(each.key for each in found if each.edges is not None).items():
        run_rows(run, f"audit/unlink:{label}", uids)
    for query, rows in edge_rows((each.key, each.edges or []) for each in found).items():
        run_rows(run, query, rows)
    if browsable and (versions := [row for label in VERSIONS for row in nodes[label]]):
        label_versions(run, versions)


def edge_rows(edges: Iterable[tuple[Key, list[Edge]]]) -> dict[str, list[Row]]:
    """By the query that makes them."""
    rows = defaultdict(list)
    for (label, uid), some in edges:
        for edge_type, target, start, end in some:
            far = "Change" if edge_type.endswith("_IN") else label_of(id_in(target))
            period = {name: time for name, time in (("recorded_from", start), ("recorded_to", end)) if time is not None}
            rows[f"audit/link:{label}:{edge_type}:{far}"].append({"source": uid, "target": target, "period": period})
    return rows


def label_versions(run: Run, rows: list[Row]) -> None:
    for query in ("audit/unlabel", "writes/label_versions"):
        run(query, uids=[row["uid"] for row in rows])
