"""What differs between two points, and why: the world changed, or the record did.

From (v1, k1) to (v2, k2) is two steps. First the record moves, to (v1, k2); then the world does.
"""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import Literal

from kg import instants
from kg.engine import Call
from kg.reading import present, versions
from kg.reading.snapshot import Snapshot, bad_cursor
from kg.records import Version
from kg.schemas import replies
from kg.schemas.reads import Diff

Point = tuple[int, int]
Step = tuple[Literal["record", "world"], Point, Point]


def get_diff(call: Call, request: Diff) -> replies.Differences:
    """Compare two points in time, telling "the world changed" from "we corrected the record"."""
    snapshot = Snapshot(call, request)
    valid_at, known_at = snapshot.valid_at, snapshot.known_at
    from_valid_at = snapshot.instant(request.from_valid_at, "from_valid_at", valid_at)
    from_known_at = snapshot.clamp(snapshot.instant(request.from_known_at, "from_known_at", known_at))
    after = ""
    if snapshot.position:
        after, _, since = snapshot.position.rpartition(" ")
        if not after:
            raise bad_cursor()
        # Later changes must not move a `from_known_at` that the first page clamped.
        span = instants.LATEST - instants.EARLIEST
        from_known_at = snapshot.clamp(snapshot.number_in_cursor(since, span) + instants.EARLIEST)
    steps: list[Step] = [
        ("record", (from_valid_at, from_known_at), (from_valid_at, known_at)),
        ("world", (from_valid_at, known_at), (valid_at, known_at)),
    ]
    window = {
        "first_valid_at": min(from_valid_at, valid_at),
        "last_valid_at": max(from_valid_at, valid_at),
        "first_known_at": min(from_known_at, known_at),
        "last_known_at": max(from_known_at, known_at),
    }
    search = versions.Search(snapshot, window, request.limit, after.rpartition("/")[0], "fact_key", changed_only=True)
    found = chain.from_iterable(
        versions.knowledge(search, request) if asked == "knowledge" else versions.memories(search, request.topic)
        for asked in versions.types_asked(request)
    )
    directories = {each: snapshot.directory.as_known(each) for each in (from_known_at, known_at)}

    def differences() -> Iterator[tuple[str, replies.Difference]]:
        for fact, group in groupby((version for _, version in found), key=lambda version: version.fact):
            siblings = list(group)
            for number, (cause, before, then) in enumerate(steps):
                old, new = _holding(siblings, before), _holding(siblings, then)
                version, as_known = (new, then[1]) if new else (old, before[1])
                position = f"{fact}/{number}"
                if version and not (old and new) and position > after and versions.matches(version, request, as_known):
                    item = present.fact(version, directories[as_known])
                    difference = replies.Difference(cause=cause, change="added" if new else "removed", item=item)
                    yield f"{position} {from_known_at - instants.EARLIEST}", difference

    items, cursor = snapshot.page(differences(), request.limit)
    return replies.Differences(
        items=items,
        next=cursor,
        from_valid_at=instants.to_datetime(from_valid_at),
        from_known_at=instants.to_datetime(from_known_at),
        **snapshot.times(),
    )


def _holding(siblings: list[Version], point: Point) -> Version | None:
    return next((version for version in siblings if version.holds(*point)), None)
