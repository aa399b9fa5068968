"""How claims will stand if the draft is stored as it now is."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from kg.records import Claim
from kg.time_rules import DAWN, FOREVER, Statement, timeline
from kg.writing.draft import Draft
from kg.writing.windows import Window, Windows


class Span(NamedTuple):
    """A version that a claim supports."""

    start: int
    end: int
    support: Sequence[str]


class Outlook:
    def __init__(self, draft: Draft, windows: list[Window]) -> None:
        self._draft, self.windows = draft, windows
        self._reader = Windows(draft)
        self._slots: dict[str, list[Claim]] = {}
        self._alike: defaultdict[tuple[str, str | None], list[Claim]] = defaultdict(list)

    @cached_property
    def claims(self) -> list[Claim]:
        """All whose standing may have changed."""
        seen = (claim for window in self.windows for claim in window.claims)
        return [*dict.fromkeys([*seen, *self._draft.stirred.values()])]

    @cached_property
    def _computed(self) -> dict[str, list[Span]]:
        found: dict[str, list[Span]] = {}
        for window in self.windows:
            found |= {claim.id: [] for claim in window.claims if claim.statement(None).start < window.until}
            for stretch in window.result.stretches if window.result else ():
                span = Span(stretch.start, stretch.end, [window.claims[position].id for position in stretch.support])
                for claim_id in span.support if span.start < window.until else ():
                    found[claim_id].append(span)
        return found

    def load(self, claims: Iterable[Claim]) -> None:
        self._draft.versions(each for claim in claims if claim.id not in self._computed for each in claim.version_ids)

    def spans(self, claim: Claim) -> list[Span]:
        if not claim.live or claim.id in self._computed:
            return self._computed.get(claim.id, [])
        return [
            Span(version.valid_from, version.end, version.supporters)
            for version in self._draft.versions(claim.version_ids)
        ]

    def end(self, claim: Claim) -> int:
        """When it last holds; DAWN if it never does."""
        return max((span.end for span in self.spans(claim)), default=DAWN)

    @cached_property
    def _changed(self) -> dict[str, list[Claim]]:
        by_slot = defaultdict(list)
        for claim in self._reader.changed_claims():
            by_slot[self._reader.placement(claim).slot].append(claim)
        return by_slot

    def load_slots(self, claims: Sequence[Claim]) -> None:
        """The whole slot of each, since what a closer hides may lie beyond a window."""
        place = self._reader.placement
        self._draft.directory.load(end for claim in claims for end in (claim.subject, claim.object))
        wanted = {slot for each in map(place, claims) for slot in (each.slot, each.wildcard_slot) if slot}
        if not (missing := wanted - self._slots.keys()):
            return
        found = {*self._reader.stored_in(missing), *(each for slot in missing for each in self._changed.get(slot, ()))}
        self._slots |= {slot: [] for slot in missing}
        for claim in sorted(found, key=lambda claim: claim.id):
            if claim.live and (here := place(claim)).slot in missing:
                self._slots[here.slot].append(claim)
                if claim.asserts:
                    self._alike[here.slot, here.value].append(claim)

    def alike(self, claim: Claim) -> list[Claim]:
        """The live claims that assert its value in its slot, in recorded order."""
        self.load_slots([claim])
        here = self._reader.placement(claim)
        return self._alike[here.slot, here.value]

    def would_hold(self, claim: Claim, start: int, end: int, but_for: str) -> bool:
        """Whether it would support a version at some time in a period, without its value's closers of one cause."""
        own = claim.statement(None)
        if max(start, own.start) >= min(end, own.end):
            return False
        self.load_slots([claim])
        place, here = self._reader.placement, self._reader.placement(claim)
        claims = [
            each
            for slot in filter(None, (here.slot, here.wildcard_slot))
            for each in self._slots[slot]
            if each.details.get("cause") != but_for or place(each).value != here.value
        ]
        claims.sort(key=lambda each: each.id)
        # A void plays no part outside its period, so these two leave just the period in view.
        masks = [Statement("void", here.value, *each) for each in ((DAWN, start), (end, FOREVER)) if each[0] < each[1]]
        result, position = (
            timeline([*(each.statement(place(each).value) for each in claims), *masks]),
            claims.index(claim),
        )
        return any(position in stretch.support for stretch in result.stretches)
