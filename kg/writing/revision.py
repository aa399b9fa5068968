"""The difference that a change makes to the versions."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kg.records import Version
from kg.stores.base import Row
from kg.time_rules import without


class Disjoint:
    """Versions in groups within which none overlap, so that those which meet a period are found by bisection."""

    def __init__(self, versions: Iterable[Version], group: Callable[[Version], str]) -> None:
        self._group = group
        self._groups: defaultdict[str, list[Version]] = defaultdict(list)
        for version in sorted(versions, key=lambda version: version.valid_from):
            self._groups[group(version)].append(version)

    def overlapping(self, version: Version) -> list[Version]:
        if not (members := self._groups.get(self._group(version))):
            return []
        first = bisect_right(members, version.valid_from, key=lambda member: member.end)
        return members[first : bisect_left(members, version.end, key=lambda member: member.valid_from)]


@dataclass(slots=True)
class Revision:
    created: list[Version] = field(default_factory=list)
    replaced: list[Version] = field(default_factory=list)
    # What each version that stands after the change should be marked with, where it was looked at.
    marks: dict[Version, Row] = field(default_factory=dict)
    # Stored versions that still stand, but whose marks or rivalry changed.
    remarked: set[Version] = field(default_factory=set)
    # Edges as (version, type, target id).
    linked: list[tuple[Version, str, str]] = field(default_factory=list)
    unlinked: dict[Version, set[tuple[str, str]]] = field(default_factory=dict)
    cuts: dict[str, list[int]] = field(default_factory=dict)

    def opened_and_closed(self) -> tuple[list[Version], list[Version]]:
        if not self.replaced:
            return self.created, []
        before, after = (Disjoint(each, lambda version: version.fact) for each in (self.replaced, self.created))
        opened = [version for version in self.created if _exceeds(version, before.overlapping(version))]
        closed = []
        for version in self.replaced:
            if _exceeds(version, left := after.overlapping(version)):
                closed.append(left[0] if left else version)
        return opened, list(dict.fromkeys(closed))


def _exceeds(version: Version, others: list[Version]) -> bool:
    return bool(without((version.valid_from, version.end), [(other.valid_from, other.end) for other in others]))
