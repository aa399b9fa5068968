"""A conclusion ends when one of its premises does, and comes back with it. See docs/time-rules.md."""

import heapq
from collections import Counter
from typing import NamedTuple

from kg.records import Claim
from kg.time_rules import DAWN, FOREVER
from kg.writing.closing import restate
from kg.writing.draft import Draft
from kg.writing.outlook import Outlook
from kg.writing.placement import place

_CAUSE = "premise"
_STANDS = "stands"
# How many derived claims one change may try on a conclusion before it will only close it further.
_MOST_TRIES = 4


def rest_on(draft: Draft, claim: Claim, premises: list[Claim]) -> None:
    claim.details["premises"] = [*claim.details.get("premises", ()), *(each.id for each in premises)]
    for premise in premises:
        if not premise.followed:
            premise.followed = True
            draft.refile(premise)


def let_stand(draft: Draft, closers: list[Claim]) -> None:
    """Whoever takes back an automatic closure means the item to hold, whatever has become of its premises."""
    targets = {
        each.target
        for each in closers
        if each.target and each.details.get("cause") in (_CAUSE, "prose") and each.about != "judgement"
    }
    draft.load_by_id(targets)
    for target in sorted(targets):
        if "premises" in draft.claims[target].details:
            draft.add_claim("judgement", target=target, details={"verdict": _STANDS})


def note_premises(draft: Draft, outlook: Outlook) -> None:
    """A source that was over before its conclusion starts was cited as history, and is no premise."""
    cited = {
        claim: [draft.claims[each] for each in claim.details["sources"] if each in draft.claims]
        for claim in draft.new_claims
        if "sources" in claim.details and "cause" not in claim.details and _is_belief(claim)
    }
    outlook.load(source for sources in cited.values() for source in sources)
    for claim, sources in cited.items():
        if holding := [each for each in sources if _is_belief(each) and outlook.end(each) > _start(claim)]:
            rest_on(draft, claim, holding)


def follow_premises(draft: Draft, outlook: Outlook) -> bool:
    """Append and withdraw the derived ends that the outlook calls for. True if there were any."""
    moved = [claim for claim in outlook.claims if claim.followed or "premises" in claim.details]
    turned = draft.turned_claims()
    judged = [each.target for each in turned if each.target and each.details.get("verdict") == _STANDS]
    # A closer may be in another page than its conclusion, and there meet a claim that it should spare.
    closed = [each.target for each in outlook.claims if each.target and each.details.get("cause") == _CAUSE]
    draft.load_by_id([*judged, *closed])
    moved = [*dict.fromkeys([*moved, *map(draft.claims.__getitem__, closed)])]
    if not moved and not judged:
        return False
    return _Round(draft, outlook).run(moved, [draft.claims[each] for each in judged]) or _put_back(draft)


def _put_back(draft: Draft) -> bool:
    """Put back each stored closer that the rounds withdrew only to append its like. True if there were any."""
    stored = draft.turned_claims()
    withdrawn = {_saying(each): each for each in stored if each.details.get("cause") == _CAUSE}
    again = [each for each in draft.new_claims if each.details.get("cause") == _CAUSE and _saying(each) in withdrawn]
    for closer in again:
        draft.turn(closer, "retracted")
        kept = withdrawn[_saying(closer)]
        kept.turns.pop()
        del draft.turned[kept.id]
    return bool(again)


def _is_belief(claim: Claim) -> bool:
    return claim.asserts and claim.about in ("knowledge", "memory")


def _start(claim: Claim) -> int:
    return claim.statement(None).start


def _instant(closer: Claim) -> int:
    return DAWN if closer.mode == "void" else _start(closer)


class _Closure(NamedTuple):
    instant: int  # DAWN for a void.
    until: int

    def exceeds(self, other: "_Closure") -> bool:
        return (self.instant, -self.until) < (other.instant, -other.until)


def _closure_by(closer: Claim) -> _Closure:
    return _Closure(_instant(closer), closer.statement(None).end if closer.mode == "void" else FOREVER)


def _saying(closer: Claim) -> tuple[str | None, str, _Closure]:
    return closer.target, closer.details["sources"][0], _closure_by(closer)


class _Round:
    def __init__(self, draft: Draft, outlook: Outlook) -> None:
        self._draft, self._outlook = draft, outlook
        self._closers: dict[str, Claim | None] = {}
        self._standing: set[str] = set()
        # The ends that this round has set, so that a long chain of conclusions takes one round and not one each.
        self._ends: dict[str, int] = {}
        self._tries = Counter(
            each.target for each in draft.claims.values() if each.details.get("cause") == _CAUSE and draft.is_new(each)
        )

    def run(self, moved: list[Claim], judged: list[Claim]) -> bool:
        shaken = [*self._followers(moved), *judged]
        # The grounds of one claim bear on whether the others of its value may be closed.
        self._outlook.load_slots(shaken)
        alike = [each for claim in shaken for each in self._outlook.alike(claim)]
        waiting = sorted({claim.id for claim in (*moved, *shaken, *alike) if "premises" in claim.details})
        self._load(waiting)
        queued, changed = set(waiting), False
        while waiting:
            claim = self._draft.claims[heapq.heappop(waiting)]
            if self._settle(claim):
                changed = True
                later = {each.id for each in self._followers([claim]) if each.id > claim.id} - queued
                self._load(sorted(later))
                queued |= later
                for each in later:
                    heapq.heappush(waiting, each)
        return changed

    def _followers(self, claims: list[Claim]) -> list[Claim]:
        draft = self._draft
        stored = [claim for claim in claims if claim.followed and not draft.is_new(claim)]
        found = draft.load("writes/load_dependents", uids=draft.uids(claim.id for claim in stored)) if stored else []
        # A memory that says just one thing also rests on the claim that was read from it.
        sources = [each for claim in stored if "quote" in claim.details for each in claim.details["sources"]]
        draft.load_by_id(sources)
        found += [draft.claims[each] for each in sources if each in draft.claims]
        return [claim for claim in found if "premises" in claim.details]

    def _load(self, claim_ids: list[str]) -> None:
        draft = self._draft
        premises = [each for claim_id in claim_ids for each in draft.claims[claim_id].details["premises"]]
        draft.load_by_id(premises)
        wanted = {*claim_ids, *premises} - self._closers.keys()
        self._outlook.load(draft.claims[each] for each in wanted)
        draft.directory.load(end for each in wanted for end in (draft.claims[each].subject, draft.claims[each].object))
        for claim_id, concerning in draft.concerning(wanted).items():
            self._closers[claim_id] = next((each for each in concerning if each.details.get("cause") == _CAUSE), None)
            self._standing.update(claim_id for each in concerning if each.details.get("verdict") == _STANDS)

    def _premise_ends(self, claim: Claim) -> dict[str, int]:
        """When each premise that it follows ends. DAWN if that is no later than the claim starts."""
        draft, ends = self._draft, {}
        for premise in map(draft.claims.__getitem__, claim.details.get("premises", ())):
            if claim.id in self._standing or not premise.live or place(draft, premise).slot == place(draft, claim).slot:
                continue
            end = self._ends[premise.id] if premise.id in self._ends else self._outlook.end(premise)
            # "Moved to Lima in 2010" is history if Lima was over when it was written, and no less true for that.
            if DAWN < end <= _start(claim) and premise.details.get("sources") == [claim.id]:
                continue
            closer = self._closers[premise.id]
            # What has ended only because this claim did must not keep this claim ended.
            if not (closer and closer.details["sources"] == [claim.id] and _instant(closer) == end):
                ends[premise.id] = end if end > _start(claim) else DAWN
        return ends

    def _grounds(self, alike: list[Claim]) -> dict[str, int]:
        """Until when each claim of one value has grounds. One that only repeats another has no more than that has."""
        self._load([each.id for each in alike if "premises" in each.details])
        until: dict[str, int] = {}
        for claim in alike:
            repeated = claim.details.get("sources" if claim.details.get("cause") == "replacement" else "premises", ())
            inherited = [until[each] for each in repeated if each in until and claim.id not in self._standing]
            until[claim.id] = min([FOREVER, *self._premise_ends(claim).values(), *inherited])
        return until

    def _closure(self, claim: Claim, instant: int) -> _Closure | None:
        """An end or a void acts on every claim of its value, so it must spare those that have grounds to go on."""
        start, end = (_start(claim), claim.statement(None).end) if instant == DAWN else (instant, FOREVER)
        alike = self._outlook.alike(claim)
        grounds = self._grounds(alike)
        for other in sorted(alike, key=_start):
            if _start(other) >= (end if instant == DAWN else instant):
                break
            if other is not claim and self._outlook.would_hold(other, start, min(end, grounds[other.id]), _CAUSE):
                return _Closure(DAWN, _start(other)) if _start(other) > start else None
        return _Closure(instant, end)

    def _settle(self, claim: Claim) -> bool:
        closer = self._closers[claim.id]
        ends = self._premise_ends(claim) if claim.live else {}
        instant = min(ends.values(), default=FOREVER)
        outlives = self._outlook.end(claim) > instant
        if not closer and not outlives:
            return False
        wanted = self._closure(claim, instant) if instant < claim.statement(None).end else None
        reasons = sorted(each for each in ends if ends[each] == instant)
        wavers = self._tries[claim.id] >= _MOST_TRIES
        if closer:
            if _closure_by(closer) == wanted and closer.details["sources"][0] in reasons:
                return False
            # Closing it may reopen its own premise, by way of other slots. It then stays closed, so the rounds end.
            if wavers and not (wanted and wanted.exceeds(_closure_by(closer))):
                return False
            self._draft.turn(closer, "retracted")
        elif not wanted:
            return False
        # Whether it would outlive a later end shows only in the next round, once the earlier one is gone.
        self._closers[claim.id] = self._close(claim, wanted, reasons) if wanted and (outlives or wavers) else None
        if not wanted or wanted.until >= claim.statement(None).end:
            self._ends[claim.id] = wanted.instant if wanted else FOREVER
        return True

    def _close(self, claim: Claim, closure: _Closure, reasons: list[str]) -> Claim:
        why = {"cause": _CAUSE, "sources": reasons[:1]}
        if closure.instant > DAWN:
            return restate(self._draft, claim, why, target=claim.id, mode="end", valid_to=closure.instant)
        period = {"valid_from": claim.valid_from, "valid_to": None if closure.until == FOREVER else closure.until}
        return restate(self._draft, claim, why, target=claim.id, mode="void", **period)
