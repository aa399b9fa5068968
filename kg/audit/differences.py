"""Where the stored graph differs from the replayed one, and the writes that make it the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

import orjson

from kg import slots
from kg.audit.graph import DERIVED, LEDGER, VERSIONS, Edge, Graph, Key, id_in, label_of
from kg.records import to_json
from kg.stores.base import Row, Run

# A replay has no say in these.
_AS_STORED = ("salt", "digest", "consumed_by")
_JSON = ("marks", "states", "turns", "amended", "forks", "doubts")
_REPLAYED_LISTS = ("opened", "closed", "conflicts", "held", "retracted")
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
    _keep_name_uids(stored, right)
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
    for label in DERIVED:
        for uid in stored.nodes[label].keys() - right.nodes[label].keys():
            yield Difference("added", label, uid, harmless=label == "Slot")
    for uid, node in right.nodes["Change"].items():
        if (changed := _relisted(stored.nodes["Change"][uid], node)) is not None:
            yield Difference("edited", "Change", uid, changed, ("outcome", "touched"))


def _keep_name_uids(stored: Graph, right: Graph) -> None:
    def identity(graph: Graph, uid: str) -> str:
        return repr([graph.nodes["Name"][uid].get("lookup"), [edge[1] for edge in graph.edges.get(("Name", uid), ())]])

    known = {identity(stored, uid): uid for uid in stored.nodes["Name"]}
    renamed = [
        (known.get(identity(right, uid), uid), node, right.edges.pop(("Name", uid)))
        for uid, node in list(right.nodes["Name"].items())
    ]
    right.nodes["Name"] = {uid: node | {"uid": uid} for uid, node, _ in renamed}
    right.edges.update({("Name", uid): edges for uid, _, edges in renamed})


def _parsed(text: Any) -> Any:
    try:
        return orjson.loads(text)
    except (ValueError, TypeError):
        return text


def _same(name: str, right: Row, found: Row) -> bool:
    return right.get(name) == found.get(name) or (
        name in _JSON and _parsed(right.get(name)) == _parsed(found.get(name))
    )


def _same_edges(right: list[Edge], found: list[Edge]) -> bool:
    return right == found or Counter(map(repr, right)) == Counter(map(repr, found))


def _in_one_slot(right: Row, found: Row) -> bool:
    return "page" in right and slots.slot_of_page(right["page"]) == slots.slot_of_page(str(found.get("page")))


def _more_labels(version: Row) -> list[str]:
    return ["Ended"] * ("valid_to" in version) + ["Replaced"] * ("recorded_to" in version)


def _relisted(found: Row, right: Row) -> Row | None:
    """The change with the replay's lists of what it did, if they are not the ones that it has."""
    outcome, replayed = _parsed(found.get("outcome")), orjson.loads(right["outcome"])
    outcome = outcome if isinstance(outcome, dict) and outcome.keys() == replayed.keys() else replayed
    touched, items = _parsed(found.get("touched")), orjson.loads(right["touched"])[1]
    try:
        # A list that was cut short may have been cut elsewhere.
        same = outcome["truncated"] or all(sorted(outcome[name]) == sorted(replayed[name]) for name in _REPLAYED_LISTS)
        if same and outcome is not replayed and set(items) <= set(touched[1]):
            return None
    except (TypeError, LookupError):
        pass
    return found | {
        "outcome": to_json(outcome | {name: replayed[name] for name in _REPLAYED_LISTS}),
        "touched": right["touched"],
    }


def run_rows(run: Run, query: str, rows: list[Any]) -> list[Row]:
    return [
        row
        for first in range(0, len(rows), _ROWS_A_STATEMENT)
        for row in run(query, rows=rows[first : first + _ROWS_A_STATEMENT])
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
