"""Why something is believed, and what rests on it."""

from typing import Any, NamedTuple

from kg import slots
from kg.engine import Call
from kg.reading import items, present
from kg.reading.snapshot import Snapshot
from kg.schemas import replies
from kg.schemas.reads import GetLineage

MOST_NODES = 10_000
_MOST_EDGES_A_STEP = 50_000
_NEARBY = 24
_CHANGES = ("change", "retracted_in", "approved_in")
_DEPENDENCE = ["SUPPORTED_BY", "CLOSED_BY", "DERIVED_FROM", "CONCERNS"]


class _Link(NamedTuple):
    """An edge as the graph has it, and the end of it that the walk goes on from."""

    source: str
    to: str
    type: Any
    far: str


def _fetch_nearby(snapshot: Snapshot, item_id: str) -> None:
    """Most items have few sources, and one query then brings all that the walk will ask for."""
    rows = snapshot.run(
        "reads/lineage_nearby", uids=snapshot.uids([item_id]), known_at=snapshot.known_at, limit=_NEARBY
    )
    for each in (each for row in rows for each in row["entities"]):
        snapshot.directory.adopt(each)
    snapshot.at_hand |= {row["node"]["id"]: row for row in rows}


def _step(snapshot: Snapshot, direction: str, frontier: list[str], types: list[str]) -> list[_Link]:
    nearby = snapshot.at_hand
    if all(each in nearby for each in frontier):
        edges = sorted((far, near, kind) for near in frontier for far, kind in nearby[near]["edges"] if kind in types)
        return [_Link(near, far, kind, far) for far, near, kind in edges[:_MOST_EDGES_A_STEP]]
    rows = snapshot.run(
        f"reads/lineage_{direction}",
        uids=snapshot.uids(frontier),
        types=types,
        known_at=snapshot.known_at,
        limit=_MOST_EDGES_A_STEP,
    )
    if direction == "sources":
        return [_Link(row["near"], row["far"], row["type"], row["far"]) for row in rows]
    return [_Link(row["far"], row["near"], row["type"], row["far"]) for row in rows]


def _first_step(snapshot: Snapshot, root: replies.Item, direction: str) -> list[_Link]:
    """A claim and its versions stand for each other, so the first step also goes the other way between them."""
    if root.type == "entity":
        uids = snapshot.uids([root.id, *root.members])
        claims = sorted(row["id"] for row in snapshot.run("reads/entity_claims", uids=uids, known_at=snapshot.known_at))
        return [_Link(root.id, each, "SUPPORTED_BY", each) for each in claims]
    if root.type == "conflict":
        return [_Link(root.id, each, "CONCERNS", each) for each in root.claims]
    links = _step(snapshot, direction, [root.id], [*_DEPENDENCE, "SUPERSEDES"])
    if root.type == "claim" and direction == "sources":
        versions = items.supported_versions(snapshot, root.id)
        links += [_Link(version.id, root.id, "SUPPORTED_BY", version.id) for version in versions]
    elif isinstance(root, replies.Believed) and direction == "derived":
        links += _step(snapshot, "sources", [root.id], ["SUPPORTED_BY"])
    return links


def get_lineage(call: Call, request: GetLineage) -> replies.Lineage:
    """Trace an item to its sources, with what closed it and what it replaced; or to what derives from it."""
    snapshot = Snapshot(call, request)
    if request.direction == "sources":
        _fetch_nearby(snapshot, request.id)
    root = items.fetch_one(snapshot, request.id)
    # What replaced a version does not rest on it, so that is shown for the first version only.
    types = [*_DEPENDENCE, "SUPERSEDES"] if request.direction == "sources" else _DEPENDENCE
    # Each node is walked from once, however many routes lead to it.
    places = {root.id: 0}
    edges: dict[tuple[str, str, Any], None] = {}
    truncated = False
    links = _first_step(snapshot, root, request.direction)
    for level in range(request.depth + 1):
        frontier = []
        truncated |= len(links) >= _MOST_EDGES_A_STEP
        for link in links:
            if link.far not in places:
                if level == request.depth or len(places) == MOST_NODES:
                    truncated = True
                    continue
                places[link.far] = len(places)
                frontier.append(link.far)
            edges[link[:3]] = None
        if not frontier:
            break
        links = _step(snapshot, request.direction, frontier, types)

    first = snapshot.number_in_cursor(snapshot.position, MOST_NODES)
    page = range(first, min(first + request.limit, len(places)))
    shown = list(places)[page.start : page.stop]
    found = {root.id: root} | items.fetch_in(snapshot, [each for each in shown if each != root.id])
    nodes = [found[each] for each in shown if each in found]
    return replies.Lineage(
        nodes=nodes,
        edges=[
            replies.Edge.model_validate({"from": source, "to": to, "type": kind})
            for source, to, kind in edges
            if max(places[source], places[to]) in page
        ],
        changes=_changes(snapshot, nodes),
        next=snapshot.cursor(str(page.stop)) if page.stop < len(places) else None,
        truncated=truncated,
        **snapshot.times(),
    )


def _changes(snapshot: Snapshot, nodes: list[replies.Item]) -> list[replies.Change]:
    recorded = [node for node in nodes if isinstance(node, replies.Claim | replies.Event)]
    numbers = {seq for node in recorded for name in _CHANGES if (seq := vars(node).get(name))}
    found = {change["seq"]: change for row in snapshot.at_hand.values() for change in row["changes"]}
    if missing := [slots.of_change(snapshot.space, seq) for seq in numbers - found.keys()]:
        found |= {row["node"]["seq"]: row["node"] for row in snapshot.run("reads/changes_by_number", uids=missing)}
    return [present.change(found[seq]) for seq in sorted(numbers & found.keys())]
