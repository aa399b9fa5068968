"""Follows the named links between memories."""

from collections.abc import Iterable
from typing import Any

from kg.engine import Call
from kg.errors import Invalid
from kg.reading import items, present
from kg.reading.snapshot import Snapshot
from kg.records import Claim, Version
from kg.schemas import replies
from kg.schemas.agents import FindLinks, Link

LinkPage = replies.Page[Link]
MOST_LINKS = 10_000


class _Ends:
    """The version that stands for each claim, and the other claims that it stands for."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.versions: dict[str, Version] = {}
        self.alike: dict[str, list[str]] = {}

    def load(self, claim_ids: Iterable[str]) -> None:
        snapshot = self._snapshot
        uids = snapshot.uids(set(claim_ids) - self.versions.keys())
        rows = snapshot.run("reads/memories_of_claims", uids=uids, known_at=snapshot.known_at)
        for row in sorted(rows, key=lambda row: row["node"]["valid_from"]):
            # A memory that has ended is still linked; one that is yet to start is not.
            if row["node"]["valid_from"] <= snapshot.valid_at:
                self.versions[row["claim"]], self.alike[row["claim"]] = Version.from_row(row["node"]), row["supporters"]

    def shown(self, claim_id: str) -> Any:
        return present.fact(self.versions[claim_id], self._snapshot.directory)


def find_links(call: Call, request: FindLinks) -> LinkPage:
    """List the links within `depth` steps of a memory, nearest first."""
    snapshot = Snapshot(call, request)
    root, ends = items.fetch_one(snapshot, request.id), _Ends(snapshot)
    if "memory" not in (root.type, getattr(root, "about", None)):
        raise Invalid("id", "is not the id of a memory")
    first = {
        "uids": snapshot.uids([root.id]),
        "types": ["SUPPORTED_BY"],
        "known_at": snapshot.known_at,
        "limit": MOST_LINKS,
    }
    frontier = {row["far"] for row in snapshot.run("reads/lineage_sources", **first)} or {root.id}
    ends.load(frontier)
    reached: set[str] = set()
    found: dict[str, tuple[Claim, int]] = {}
    for distance in range(1, request.depth + 1):
        frontier = {each for claim_id in frontier for each in ends.alike.get(claim_id, ())} - reached
        reached |= frontier
        asked = {"uids": snapshot.uids(frontier), "name": request.name, "known_at": snapshot.known_at}
        rows = snapshot.run("reads/links", limit=MOST_LINKS + 1, **asked)
        links = [each for row in rows if (each := Claim.from_row(row["node"]).as_known(snapshot.known_at)).live]
        ends.load(end for each in links for end in each.details["sources"])
        followed = [each for each in links if _leads_on(each, frontier, request.direction, ends)]
        found |= {each.id: (each, distance) for each in followed if each.id not in found}
        if max(len(rows), len(found)) > MOST_LINKS:
            raise Invalid("depth", f"more than {MOST_LINKS:,} links are within reach; give a `name`, or less depth")
        frontier = {end for each in followed for end in each.details["sources"]}
    start = snapshot.number_in_cursor(snapshot.position, MOST_LINKS)
    page, cursor = snapshot.page(
        ((str(n), each) for n, each in enumerate(found.values(), 1) if n > start), request.limit
    )
    shown = [
        Link(
            id=each.id,
            name=each.text or "",
            source=ends.shown(each.details["sources"][0]),
            target=ends.shown(each.details["sources"][1]),
            distance=distance,
        )
        for each, distance in page
    ]
    return LinkPage(items=shown, next=cursor, **snapshot.times())


def _leads_on(link: Claim, frontier: set[str], direction: str, ends: _Ends) -> bool:
    source, target = link.details["sources"]
    near = {"out": [source], "in": [target], "both": [source, target]}[direction]
    return source in ends.versions and target in ends.versions and not frontier.isdisjoint(near)
