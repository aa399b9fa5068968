"""Cuts a long slot into pages that can be recomputed alone, so a write costs the same however long the history.

A cut is an instant that no statement's effect crosses. New statements never revive old ones, so what lies
before a cut stays as it is until a statement arrives that starts at or before that cut.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence

from kg.time_rules import DAWN, FOREVER, Period, Statement, Timeline

PAGE_SIZE = 8


def spans(statements: Sequence[Statement], timeline: Timeline) -> list[Period]:
    """The period in which each statement has an effect."""
    reaches = []
    furthest = DAWN
    for each in statements:
        if each.end < FOREVER:
            reaches.append(each.end)
        else:
            # An open override bears only on what was recorded before it.
            reaches.append(max(each.start, furthest + 1) if each.overrides else each.start)
        furthest = max(furthest, each.end if each.end < FOREVER else each.start)
    for stretch in timeline.stretches:
        for position in stretch.support:
            reaches[position] = max(reaches[position], stretch.end)
    return [(each.start, reach) for each, reach in zip(statements, reaches, strict=True)]


def cuts(effects: Sequence[Period], old_cuts: Collection[int]) -> list[int]:
    """The old cuts that still hold, and new ones wherever a page is full."""
    found = []
    held, previous, reach = 0, DAWN, DAWN
    for start, end in sorted(effects):
        if held and previous < start and reach <= start and (held >= PAGE_SIZE or start in old_cuts):
            found.append(start)
            held = 0
        held, previous, reach = held + 1, start, max(reach, end)
    return found


def pages_around(all_cuts: Sequence[int], start: int, end: int) -> range:
    """The pages that a statement with these bounds may change, and the one after them. Page 0 precedes all cuts."""
    return range(bisect_left(all_cuts, start), min(bisect_left(all_cuts, end) + 1, len(all_cuts)) + 1)


def page_of(all_cuts: Sequence[int], start: int) -> int:
    return bisect_right(all_cuts, start)
