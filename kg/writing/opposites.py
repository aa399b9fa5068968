"""`dislikes` ends `likes`. The closing claims go by the dates, so the order of arrival does not matter."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from kg.records import Claim, present
from kg.time_rules import FOREVER, Mode, Period, without
from kg.writing.draft import Draft
from kg.writing.placement import place
from kg.writing.predicates import use_predicate
from kg.writing.windows import Windows


def close_opposites(draft: Draft, windows: Windows) -> None:
    changed = [claim for claim in windows.changed_claims() if claim.about == "knowledge"]
    pairs: dict[tuple[frozenset[str], str | None], None] = {}
    # For each slot, the one that holds its ends and voids with no value.
    general: dict[str, str] = {}
    for claim in changed:
        placement = windows.placement(claim)
        if claim.asserts and placement.meaning and placement.meaning.opposite:
            sides = placement, place(draft, replace(claim, predicate=placement.meaning.opposite))
            pairs[frozenset(side.slot for side in sides), placement.value] = None
            general |= {side.slot: side.wildcard_slot or side.slot for side in sides}
    if not pairs:
        return

    by_fact = defaultdict(list)
    for claim in sorted({*changed, *windows.stored_in({*general, *general.values()})}, key=lambda claim: claim.id):
        if claim.live:
            placement = windows.placement(claim)
            by_fact[placement.slot, placement.value].append(claim)
    for both, value in pairs:
        one, other = (by_fact[slot, value] + by_fact[general[slot], None] for slot in sorted(both))
        _close(draft, windows, one, other)
        _close(draft, windows, other, one)


def _close(draft: Draft, windows: Windows, claims: list[Claim], opposites: list[Claim]) -> None:
    rivals = _Rivals(opposites)
    for claim in claims if rivals.claims else ():
        for mode, start, end in rivals.closings(claim) if claim.asserts else ():
            meaning, label = windows.placement(rivals.claims[0]).meaning, claim.details.get("from_label")
            labels = {"to_label": label}
            if mode == "void":
                labels = {
                    "from_label": label if start == claim.valid_from else None,
                    "to_label": claim.details.get("to_label") if end == claim.valid_to else None,
                }
            draft.add_claim(
                "knowledge",
                mode=mode,
                subject=claim.subject,
                predicate=meaning and use_predicate(draft, meaning.name).name,
                object=claim.object,
                value=claim.value,
                valid_from=start,
                valid_to=None if end == FOREVER else end,
                details=present({"cause": "opposite", "sources": [claim.id], **labels}),
            )


def _period(claim: Claim) -> Period:
    return claim.statement(None)[2:]


def _start(claim: Claim) -> int:
    return claim.statement(None).start


class _Rivals:
    """What one side asserts, and how the other side has closed it so far."""

    def __init__(self, opposites: list[Claim]) -> None:
        self.claims = sorted((claim for claim in opposites if claim.asserts), key=_start)
        self._overrides = [claim for claim in opposites if claim.mode in ("correct", "void")]
        self._last_closing = {
            (claim.details["sources"][0], claim.mode): claim.id
            for claim in opposites
            if claim.details.get("cause") == "opposite"
        }

    def closings(self, claim: Claim) -> Iterator[tuple[Mode, int | None, int]]:
        """The ends and voids that a claim of the other side still lacks."""
        start, end = _period(claim)
        overrides = [each for each in self._overrides if _start(each) <= start < _period(each)[1]]
        # A closing is recorded last, so one from a claim that has been corrected would cut into the correction.
        if any(each.asserts and each.id > claim.id for each in overrides):
            return
        first, after = (find(self.claims, start, key=_start) for find in (bisect_left, bisect_right))
        voided = self._last_closing.get((claim.id, "void"), "")
        if claim.mode == "correct":
            # A void sets aside only what came before it, so late news from before the period needs another.
            if any(each.id > voided and (each.id < claim.id or _start(each) < start) for each in self.claims):
                yield from self._voids(start, end, (each for each in self.claims[first:] if each.id > claim.id))
            return
        if not voided and any(each.id < claim.id for each in self.claims[first:after]):
            yield from self._voids(start, FOREVER, self.claims[after:])
        ended = self._last_closing.get((claim.id, "end"))
        # An end that has been set aside no longer stops what is recorded afterwards.
        lapsed = ended and min((each.id for each in overrides if each.id > ended), default=None)
        if first and (not ended or (lapsed and any(each.id > lapsed for each in self.claims[:first]))):
            yield "end", None, start

    def _voids(self, start: int, end: int, spared: Iterable[Claim]) -> Iterator[tuple[Mode, int, int]]:
        """Over a period, but for where some rivals take over: an observation for good, a correction while it lasts."""
        holes = []
        for claim in spared:
            lasts = _period(claim) if claim.mode == "correct" else (_start(claim), FOREVER)
            holes += without(lasts, (_period(each) for each in self._overrides if each.id > claim.id))
        return (("void", *period) for period in without((start, end), holes))
