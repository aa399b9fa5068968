"""Neighbourhoods and paths. Every hop is a fact that held, to an entity that existed, at the one point in time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, cast

from kg.engine import Call
from kg.reading import items, present
from kg.reading.snapshot import Snapshot
from kg.schemas import replies
from kg.schemas.reads import FindPaths, GetNeighbourhood, Walk

MOST_EDGES = 250_000
MOST_PATHS = 10_000
_FIRST_TRY = 500
_ROLES = {"out": ["SUBJECT"], "in": ["OBJECT"], "both": ["SUBJECT", "OBJECT"]}
_REVERSE = {"out": "in", "in": "out", "both": "both"}


class Hop(NamedTuple):
    id: str
    near: str
    far: str


class _Walker:
    def __init__(self, snapshot: Snapshot, request: Walk, backwards: bool = False) -> None:
        self._snapshot = snapshot
        meaning = None if request.predicate is None else snapshot.meaning(request.predicate)
        turned = backwards != bool(meaning and meaning.inverse)
        self._filter = snapshot.point() | {
            "predicate": meaning and (meaning.stands_for or meaning.name),
            "roles": _ROLES[_REVERSE[request.direction] if turned else request.direction],
        }

    def all_hops(self, frontier: Iterable[str], most: int) -> list[Hop] | None:
        """None if there are more than `most`."""
        hops, count, _ = self._fetch("reads/hop_in_any_order", frontier, "", max(0, most + 1))
        return sorted(hops) if count <= most else None

    def hops_in_order(self, frontier: Iterable[str], after: str, batch: int) -> Iterator[Hop]:
        while True:
            hops, count, last = self._fetch("reads/hop_in_order", frontier, after, batch)
            yield from hops
            if count < batch:
                return
            after, batch = last, 4 * batch

    def _fetch(self, query: str, frontier: Iterable[str], after: str, limit: int) -> tuple[list[Hop], int, str]:
        snapshot = self._snapshot
        rows = snapshot.run(query, uids=snapshot.uids(frontier), after=after, limit=limit, **self._filter)
        hops = [
            Hop(row["id"], row["near"], row["far"])
            for row in rows
            if all(
                snapshot.directory.adopt(far).exists(snapshot.valid_at, snapshot.known_at) for far in row["entities"]
            )
        ]
        return hops, len(rows), rows[-1]["id"] if rows else after


def _facts(snapshot: Snapshot, version_ids: Iterable[str]) -> dict[str, replies.Knowledge]:
    return cast(dict[str, replies.Knowledge], items.fetch_in(snapshot, list(set(version_ids))))


def get_neighbourhood(call: Call, request: GetNeighbourhood) -> replies.Neighbourhood:
    """Get the entities within `depth` hops of one, and the facts that join them."""
    snapshot = Snapshot(call, request)
    centre, walker = snapshot.known_entity(request.entity, "entity"), _Walker(snapshot, request)
    level_text, _, last_id = snapshot.position.partition(" ")
    first_level = snapshot.number_in_cursor(level_text, request.depth)
    distances = {centre.id: 0}
    truncated = False

    def edges() -> Iterator[tuple[str, tuple[Hop, int]]]:
        nonlocal truncated
        frontier = [centre.id] if centre.exists(snapshot.valid_at, snapshot.known_at) else []
        for level in range(1, request.depth + 1):
            hops: list[Hop] | None = []
            if level >= first_level:
                seen: list[Hop] = []
                for hop in walker.hops_in_order(frontier, last_id if level == first_level else "", request.limit + 1):
                    # Going both ways, an edge also shows from its other end.
                    listed = request.direction == "both" and distances.get(hop.far, level) < level - 1
                    if not listed and not (seen and seen[-1].id == hop.id):
                        yield f"{level} {hop.id}", (hop, level)
                    seen.append(hop)
                hops = seen
            if level == request.depth:
                return
            if level <= first_level:
                hops = walker.all_hops(frontier, MOST_EDGES - len(distances))
            if hops is None:
                truncated = True
                return
            frontier = sorted({hop.far for hop in hops} - distances.keys())
            distances.update(dict.fromkeys(frontier, level))
            if not frontier:
                return

    found, cursor = snapshot.page(edges(), request.limit)
    facts = _facts(snapshot, (hop.id for hop, _ in found))
    shown = {centre.id: 0} | {end: distances.get(end, level) for hop, level in found for end in (hop.near, hop.far)}
    nearest_first = sorted(shown, key=lambda entity_id: (shown[entity_id], entity_id))
    return replies.Neighbourhood(
        items=[facts[hop.id] for hop, _ in found],
        entities=[
            present.entity(snapshot.directory[each], snapshot.directory, snapshot.valid_at) for each in nearest_first
        ],
        distances={each: shown[each] for each in nearest_first},
        next=cursor,
        truncated=truncated,
        **snapshot.times(),
    )


class _Side:
    """One end of a search that runs from both ends."""

    def __init__(self, walker: _Walker, start: str) -> None:
        self.walker = walker
        self.frontier = [start]
        self.reached_by: dict[str, list[Hop]] = {start: []}

    def advance(self, hops: list[Hop]) -> None:
        reached: dict[str, list[Hop]] = {}
        for hop in hops:
            if hop.far not in self.reached_by:
                reached.setdefault(hop.far, []).append(hop)
        self.reached_by |= reached
        self.frontier = sorted(reached)

    def routes(self, entity_id: str) -> Iterator[list[Hop]]:
        if not self.reached_by[entity_id]:
            yield []
        for hop in self.reached_by[entity_id]:
            for route in self.routes(hop.near):
                yield [*route, hop]


def _advance_cheaper(sides: tuple[_Side, _Side]) -> bool:
    """Advance whichever side has fewer edges ahead, so that a hub is crossed without being listed."""
    budget = MOST_EDGES - sum(len(side.reached_by) for side in sides)
    most = _FIRST_TRY
    while True:
        for side in sorted(sides, key=lambda side: len(side.frontier)):
            if (hops := side.walker.all_hops(side.frontier, min(most, budget))) is not None:
                side.advance(hops)
                return True
        if most >= budget:
            return False
        most *= 25


def find_paths(call: Call, request: FindPaths) -> replies.Paths:
    """Find the shortest paths between two entities."""
    snapshot = Snapshot(call, request)
    source, target = snapshot.known_entity(request.source, "source"), snapshot.known_entity(request.target, "target")
    sides = out, back = _Side(_Walker(snapshot, request), source.id), _Side(_Walker(snapshot, request, True), target.id)
    meetings: list[str] = []
    truncated = False
    if all(end.exists(snapshot.valid_at, snapshot.known_at) for end in (source, target)):
        for length in range(request.depth + 1):
            meetings = sorted(set(out.frontier) & set(back.frontier))
            if meetings or length == request.depth or not (out.frontier and back.frontier):
                break
            if truncated := not _advance_cheaper(sides):
                break

    routes = (
        [*first, *(Hop(hop.id, hop.far, hop.near) for hop in reversed(second))]
        for meeting in meetings
        for first in out.routes(meeting)
        for second in back.routes(meeting)
    )
    skipped = snapshot.number_in_cursor(snapshot.position, MOST_PATHS)
    numbered = ((str(number), route) for number, route in enumerate(routes, 1))
    found, cursor = snapshot.page(islice(numbered, skipped, MOST_PATHS), request.limit)
    facts = _facts(snapshot, (hop.id for route in found for hop in route))
    paths = [
        replies.Path(
            entities=[
                snapshot.directory[each].name(snapshot.known_at) for each in (source.id, *(hop.far for hop in route))
            ],
            facts=[facts[hop.id] for hop in route],
        )
        for route in found
    ]
    truncated = truncated or skipped + len(found) == MOST_PATHS
    return replies.Paths(items=paths, next=cursor, truncated=truncated, **snapshot.times())
