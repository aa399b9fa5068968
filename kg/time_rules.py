"""The time rules: what a slot's live claims say about every instant. See docs/time-rules.md.

Periods are half-open, in microseconds. A statement is known by its position in recorded order.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import Literal, NamedTuple

DAWN = -(2**62)
FOREVER = 2**62
# Bounds a conflict's size when very many stated periods overlap.
MOST_ENCLOSING_RIVALS = 16

Mode = Literal["observe", "end", "correct", "void"]
Period = tuple[int, int]


class Statement(NamedTuple):
    """A claim as the rules see it. An `end` has both bounds at its instant; no value means every value."""

    mode: Mode
    value: str | None
    start: int
    end: int

    @property
    def asserts(self) -> bool:
        return self.mode in ("observe", "correct")

    @property
    def overrides(self) -> bool:
        return self.mode in ("correct", "void")


class Stretch(NamedTuple):
    """A longest period with one value, the statements that support it, and those that end it."""

    value: str | None
    start: int
    end: int
    support: list[int]
    closers: list[int]


class Dispute(NamedTuple):
    kind: Literal["rival_values", "end_at_start"]
    at: int
    statements: list[int]


class Timeline(NamedTuple):
    stretches: list[Stretch]
    disputes: list[Dispute]


class _Run(NamedTuple):
    start: int
    end: int
    position: int


def timeline(statements: Sequence[Statement]) -> Timeline:
    """Apply the rules to a slot's live statements, given in recorded order."""
    if len(statements) == 1 and (only := statements[0]).asserts:
        return Timeline([Stretch(only.value, only.start, only.end, [0], [] if only.end == FOREVER else [0])], [])
    landings = _landings(statements)
    covers = _covers(statements, landings)
    wins = _wins(statements, covers)
    stretches = _stretches(statements, wins, covers)
    _add_closers(statements, stretches, landings, wins)
    return Timeline(stretches, [*_rival_values(statements, wins), *_ends_at_starts(statements, stretches, landings)])


def without(period: Period, holes: Iterable[Period]) -> list[Period]:
    """What is left of a period."""
    start, end = period
    left = []
    for hole_start, hole_end in sorted(holes):
        if hole_start >= hole_end:
            continue
        if start < min(hole_start, end):
            left.append((start, min(hole_start, end)))
        start = max(start, hole_end)
    return [*left, (start, end)] if start < end else left


class _Overrides:
    """The periods of some corrections and voids, less those that lie inside another."""

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []

    def add(self, start: int, end: int) -> None:
        if self.postpone(start) < end:
            first = bisect_left(self.starts, start)
            inside = slice(first, bisect_right(self.ends, end, first))
            self.starts[inside], self.ends[inside] = [start], [end]

    def postpone(self, instant: int) -> int:
        before = bisect_right(self.starts, instant)
        return max(instant, self.ends[before - 1]) if before else instant

    def within(self, start: int, end: int) -> list[Period]:
        span = slice(bisect_right(self.ends, start), bisect_left(self.starts, end))
        return list(zip(self.starts[span], self.ends[span], strict=True))


def _with_later_overrides(statements: Sequence[Statement]) -> Iterator[tuple[int, Statement, _Overrides, _Overrides]]:
    """Rule 1: each statement, with the periods of the later overrides of every value, and of its own value."""
    general = _Overrides()
    by_value: defaultdict[str | None, _Overrides] = defaultdict(_Overrides)
    for position in reversed(range(len(statements))):
        statement = statements[position]
        yield position, statement, general, by_value[statement.value]
        if statement.mode == "void" and statement.value is not None:
            by_value[statement.value].add(statement.start, statement.end)
        elif statement.overrides:
            general.add(statement.start, statement.end)


def _landings(statements: Sequence[Statement]) -> list[Period]:
    """When each statement's start stops other values, and when its end stops its own.

    A stop inside a later override's period is not lost: it lands when that period is over.
    """
    landings = []
    for _, each, general, own in _with_later_overrides(statements):
        # A void's start bears on its own value, and not on the others.
        start = (
            general.postpone(each.start)
            if each.asserts
            else max(general.postpone(each.start), own.postpone(each.start))
        )
        landings.append((start, max(general.postpone(each.end), own.postpone(each.end))))
    return landings[::-1]


def _rank(statements: Sequence[Statement], position: int) -> tuple[int, bool, int]:
    """Rule 3."""
    return statements[position].start, statements[position].mode == "correct", position


class _Stops:
    def __init__(self, stops: list[Period]) -> None:
        stops.sort()
        self.stated = [stated for stated, _ in stops]
        self.earliest = list(accumulate((lands for _, lands in reversed(stops)), min, initial=FOREVER))[::-1]

    def after(self, instant: int) -> int:
        return self.earliest[bisect_right(self.stated, instant)]


def _stops(statements: Sequence[Statement], landings: list[Period]) -> dict[int, int]:
    """Rule 2: where each observation stops for good."""
    listed: defaultdict[tuple[Mode, str | None], list[Period]] = defaultdict(list)
    for each, (_, lands) in zip(statements, landings, strict=True):
        if not each.overrides and each.end < FOREVER:
            listed[each.mode, each.value].append((each.end, lands))
    ends = {key: _Stops(stops) for key, stops in listed.items()}

    stops = {}
    # The two earliest starts, of different values, among the observations that outrank this one.
    earliest: list[tuple[int, str | None]] = []
    observations = [position for position, each in enumerate(statements) if each.asserts]
    for position in sorted(observations, key=lambda position: _rank(statements, position), reverse=True):
        each = statements[position]
        stop = each.end
        keys: list[tuple[Mode, str | None]] = [("end", None), ("end", each.value)]
        if each.end == FOREVER:
            keys.append(("observe", each.value))
            stop = next((lands for lands, value in earliest if value != each.value), FOREVER)
        stops[position] = min([stop, *(ends[key].after(each.start) for key in keys if key in ends)])
        if each.mode == "observe" or each.end == FOREVER:
            best, *rest = sorted([*earliest, (landings[position][0], each.value)])
            earliest = [best, *[other for other in rest if other[1] != best[1]][:1]]
    return stops


def _covers(statements: Sequence[Statement], landings: list[Period]) -> list[_Run]:
    """The periods in which each observation is neither stopped nor set aside."""
    stops = _stops(statements, landings)
    # A bounded correction stops others only while it lasts, so it leaves a hole where an observation leaves an end.
    corrections = sorted(
        _rank(statements, position)
        for position, each in enumerate(statements)
        if each.mode == "correct" and each.end < FOREVER
    )
    covers = []
    for position, each, general, own in _with_later_overrides(statements):
        if not each.asserts:
            continue
        stop = stops[position]
        holes = general.within(each.start, stop) + own.within(each.start, stop)
        if each.end == FOREVER and corrections and (left := without((each.start, stop), holes)):
            first = bisect_right(corrections, _rank(statements, position))
            for *_, other in corrections[first : bisect_left(corrections, (left[-1][1],))]:
                if statements[other].value != each.value:
                    holes.append((landings[other][0], statements[other].end))
        covers += [_Run(start, end, position) for start, end in without((each.start, stop), holes)]
    return covers


def _wins(statements: Sequence[Statement], covers: list[_Run]) -> list[_Run]:
    waiting = sorted(covers, reverse=True)
    running: list[tuple[int, int, int, int]] = []
    wins: list[_Run] = []
    for start, end in pairwise(sorted({bound for cover in covers for bound in cover[:2]})):
        while waiting and waiting[-1].start == start:
            cover = waiting.pop()
            since, corrects, position = _rank(statements, cover.position)
            heapq.heappush(running, (-since, -corrects, -position, cover.end))
        while running and running[0][3] <= start:
            heapq.heappop(running)
        if running:
            winner = -running[0][2]
            goes_on = bool(wins) and wins[-1][1:] == (start, winner)
            wins.append(_Run(wins.pop().start if goes_on else start, end, winner))
    return wins


def _stretches(statements: Sequence[Statement], wins: list[_Run], covers: list[_Run]) -> list[Stretch]:
    stretches: list[Stretch] = []
    for start, end, position in wins:
        value = statements[position].value
        goes_on = bool(stretches) and stretches[-1].end == start and stretches[-1].value == value
        stretches.append(Stretch(value, stretches.pop().start if goes_on else start, end, [], []))

    by_value = defaultdict(list)
    for stretch in stretches:
        by_value[stretch.value].append(stretch)
    for start, end, position in sorted(covers, key=lambda cover: cover.position):
        same = by_value[statements[position].value]
        first = bisect_right(same, start, key=lambda stretch: stretch.end)
        for stretch in same[first : bisect_left(same, end, key=lambda stretch: stretch.start)]:
            if stretch.support[-1:] != [position]:
                stretch.support.append(position)
    return stretches


def _add_closers(
    statements: Sequence[Statement], stretches: list[Stretch], landings: list[Period], wins: list[_Run]
) -> None:
    # Who acts at each instant: (position, whether it acts on other values, whether it was postponed).
    acting = defaultdict(list)
    lifting = defaultdict(list)
    for position, (each, (start_lands, end_lands)) in enumerate(zip(statements, landings, strict=True)):
        if each.mode != "end":
            acting[start_lands].append((position, each.asserts, start_lands != each.start))
        if each.mode != "void":
            acting[end_lands].append((position, False, end_lands != each.end))
        if each.overrides:
            lifting[each.end].append(position)
    for stretch in stretches:
        if stretch.end == FOREVER:
            continue
        on_time = {position for position in stretch.support if statements[position].end == stretch.end}
        postponed: set[int] = set()
        for position, on_others, late in acting[stretch.end]:
            if on_others != (statements[position].value in (None, stretch.value)):
                (postponed if late else on_time).add(position)
        stretch.closers.extend(sorted(on_time or postponed))
        if not stretch.closers:
            # It only showed through an override of a higher value, which now resumes.
            resuming = wins[bisect_left(wins, (stretch.end,))].position
            stretch.closers.append(resuming)
            for position in lifting[stretch.end]:
                each = statements[position]
                if position > resuming and (each.asserts or each.value in (None, statements[resuming].value)):
                    stretch.closers.append(position)


def _rival_values(statements: Sequence[Statement], wins: list[_Run]) -> list[Dispute]:
    """A winner is disputed by another value that shares its start, or in whose stated period it starts."""
    starting, winning = defaultdict(list), defaultdict(list)
    for position, each in enumerate(statements):
        if each.asserts:
            starting[each.start].append(position)
    for win in wins:
        winning[statements[win.position].start].append(win)

    suspects = defaultdict(list)
    enclosing: dict[int, Statement] = {}
    expiring: list[Period] = []
    for start in sorted(starting):
        while expiring and expiring[0][0] <= start:
            del enclosing[heapq.heappop(expiring)[1]]
        for win in winning[start]:
            value = statements[win.position].value
            tied = [other for other in starting[start] if statements[other].value != value]
            around = (other for other, each in reversed(enclosing.items()) if each.value != value)
            for rival in [*tied, *islice(around, MOST_ENCLOSING_RIVALS)]:
                suspects[rival].append(win)
        for position in starting[start]:
            if statements[position].end < FOREVER:
                enclosing[position] = statements[position]
                heapq.heappush(expiring, (statements[position].end, position))

    disputing: defaultdict[int, set[int]] = defaultdict(set)
    for position, each, general, own in _with_later_overrides(statements) if suspects else ():
        for start, end, winner in suspects.get(position, ()):
            shared = start, min(end, each.end)
            if without(shared, general.within(*shared) + own.within(*shared)):
                disputing[statements[winner].start] |= {position, winner}
    return [Dispute("rival_values", at, sorted(positions)) for at, positions in sorted(disputing.items())]


def _ends_at_starts(statements: Sequence[Statement], stretches: list[Stretch], landings: list[Period]) -> list[Dispute]:
    """An `end` at the very instant at which its value begins ends nothing, which is rarely what was meant."""
    ending = defaultdict(list)
    for position, each in enumerate(statements):
        if each.mode == "end" and landings[position][1] == each.end:
            ending[each.value, each.end].append(position)
    disputes = []
    for stretch in stretches:
        if ends := ending.get((stretch.value, stretch.start)):
            starters = [position for position in stretch.support if statements[position].start == stretch.start]
            if starters:
                disputes.append(Dispute("end_at_start", stretch.start, sorted(starters + ends)))
    return disputes
