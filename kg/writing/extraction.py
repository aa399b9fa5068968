"""From what a reader proposes to claims. The reader only proposes: the time rules decide what closes."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import orjson

from kg import ids, instants, slots
from kg.errors import Invalid
from kg.instants import Moment
from kg.names import fold_name
from kg.prose.comparison import compare
from kg.prose.verdict import Verdict
from kg.records import Claim, present, to_json
from kg.schemas.ingestion import ingestion_of
from kg.schemas.writes import EntityName
from kg.stores.base import Row
from kg.writing import naming
from kg.writing.conclusions import rest_on
from kg.writing.draft import Draft
from kg.writing.news import Start, overtakes
from kg.writing.placement import Placement, place
from kg.writing.plausibility import is_plausible
from kg.writing.predicates import use_predicate
from kg.writing.sources import Proposal, Source, scopes_differ
from kg.writing.windows import Windows

# Stands for an object that is not an entity yet.
_NEW_VALUE = '"\\u0000"'


def extract(draft: Draft, read: Iterable[tuple[Source, list[Proposal]]]) -> None:
    proposed = [(source, each) for source, proposals in read for each in proposals if each.subject]
    if proposed:
        _Extraction(draft, proposed).run()


def repeats_rejected(draft: Draft, source: Source, proposals: list[Proposal]) -> bool:
    """Whether a reviewer has rejected any of these, from whichever source."""
    proposed = [(source, each) for each in proposals if each.subject]
    return bool(proposed) and _Extraction(draft, proposed).any_rejected()


class _Extraction:
    def __init__(self, draft: Draft, proposed: list[tuple[Source, Proposal]]) -> None:
        self._draft, self._proposed = draft, proposed
        self._hold_below = ingestion_of(draft.head.ingestion).hold_below
        # By slot: the claims near what is proposed, in recorded order, with the rejected and the new ones.
        self._known: defaultdict[str, dict[Claim, str | None]] = defaultdict(dict)

    def run(self) -> None:
        draft = self._draft
        self._load()
        for source, proposal in self._proposed:
            try:
                self._take(source, proposal)
            except Invalid as error:
                # A name that fits several entities must not cost the caller the write.
                draft.notices.append(f"A statement in {source.id} was passed over ({error.code}).")

    def any_rejected(self) -> bool:
        self._load()
        for source, proposal in self._proposed:
            with suppress(Invalid):
                if placement := self._placement(source, proposal):
                    same = [claim for claim, value in self._known[placement.slot].items() if value == placement.value]
                    if _is_rejected(proposal, same):
                        return True
        return False

    def _probe(self, source: Source, proposal: Proposal) -> Claim | None:
        """The claim as far as it names what exists, for finding its slot. None if nothing can be in that slot."""
        directory = self._draft.directory
        subject = directory.find(proposal.subject or "", "subject")
        target = directory.find(proposal.object, "object") if proposal.object else None
        if subject is None or (proposal.object and not target and self._draft.meaning(proposal.predicate).inverse):
            return None
        value = None if target else _NEW_VALUE if proposal.object else to_json(proposal.value)
        start = min([source.time, *(each.instant for each in (proposal.start, proposal.end) if each)])
        probe = Claim(f"probe {id(proposal)}", "knowledge", 0, "observe", subject.id, proposal.predicate)
        probe.object, probe.value, probe.valid_from, probe.valid_to = (
            target.id if target else None,
            value,
            start,
            source.time + 1,
        )
        return probe

    def _placement(self, source: Source, proposal: Proposal) -> Placement | None:
        probe = self._probe(source, proposal)
        return place(self._draft, probe) if probe else None

    def _load(self) -> None:
        draft, probes, echoes = self._draft, list[Claim](), list[Claim]()
        naming.look_up(draft, (name for _, each in self._proposed for name in (each.subject, each.object)))
        for source, proposal in self._proposed:
            try:
                probe = self._probe(source, proposal)
            except Invalid:
                continue
            if probe:
                (echoes if _may_echo(source) else probes).append(probe)
        windows = Windows(draft)
        found = [*windows.stored_around(probes), *windows.stored_in({place(draft, each).slot for each in echoes})]
        subjects = {
            each
            for probe in probes + echoes
            for each in draft.directory[place(draft, probe).subject or ""].member_ids(draft.at)
        }
        if subjects:
            found += draft.load(
                "writes/load_rejected", rejections=[slots.of_entity(draft.space, each) for each in subjects]
            )
        if earlier := {source.id for source, _ in self._proposed if source.id in draft.consumed}:
            found += draft.load("writes/load_dependents", uids=draft.uids(earlier))
        draft.directory.load(end for claim in found for end in (claim.subject, claim.object))
        for claim in sorted(set(found), key=lambda claim: claim.id):
            if claim.about == "knowledge":
                self._note(claim)

    def _note(self, claim: Claim) -> None:
        placement = place(self._draft, claim)
        self._known[placement.slot][claim] = placement.value

    def _take(self, source: Source, proposal: Proposal) -> None:
        if proposal.statement and not is_plausible(self._draft, proposal.statement, proposal.subject):
            return
        placement = self._placement(source, proposal)
        known = self._known[placement.slot] if placement else {}
        rival = _latest(known, source.time)
        if placement and rival and known[rival] != placement.value:
            if not self._differs(proposal, rival):
                return
            placement = self._placement(source, proposal)
        same = [claim for claim, value in known.items() if placement and value == placement.value]
        if self._is_repeated(source, proposal, same, displaced=rival is not None and rival not in same):
            return
        if proposal.if_known and not any(each.live and each.asserts for each in same):
            return
        others = [claim for claim, value in known.items() if placement and value != placement.value]
        if _is_anothers(source, proposal, others if proposal.change == "holds" else list(known)):
            self._draft.notices.append(
                f"A statement in {source.id} was passed over, since it is at odds with another owner's."
            )
            return
        held = self._why_held(source, proposal, same)
        claim = self._add(source, proposal, _period(source, proposal, known, placement), held)
        claims, lasting = [claim], proposal.change == "holds" and not claim.valid_to
        if lasting and rival not in same and _is_later_word(source, proposal.start, others):
            # "I moved yesterday", said after this morning's "I live in Oslo", must win from now on.
            claims.append(claim := self._add(source, proposal, {"valid_from": source.time}, held))
        if source.memory:
            for each in claims:
                rest_on(self._draft, each, [source.memory])
            if not held and claim.asserts and proposal.statement and proposal.statement.is_all and not source.is_scoped:
                rest_on(self._draft, source.memory, [claim])

    def _differs(self, proposal: Proposal, rival: Claim) -> bool:
        """False if the rules cannot tell that the new value excludes the old, as with Norway and Oslo.

        Where they are one value in other words, the proposal takes the old words.
        """
        draft, said = self._draft, proposal.statement
        if said is None or said.change != "holds" or draft.meaning(said.predicate).inverse:
            return True
        old = draft.directory[rival.object].name(draft.at) if rival.object else orjson.loads(rival.value or "null")
        before, _, after = said.quote.rpartition(said.said)
        # A name that was stored in lower case is a name all the same.
        words = str(old).title() if rival.object and str(old).islower() else str(old)
        found = compare(before + words + after, said.quote)
        if fold_name(words) == fold_name(said.said) or (found and found.verdict == Verdict.RESTATES):
            proposal.object, proposal.value = rival.object, None if rival.object else old
            return True
        return said.announces or bool(found and found.verdict == Verdict.CERTAIN)

    def _is_repeated(self, source: Source, proposal: Proposal, same: list[Claim], displaced: bool) -> bool:
        """Whether it was read from this source before, or only echoes what an agent was told."""
        asserts = proposal.change in ("holds", "corrected")
        alike = [claim for claim in same if claim.asserts == asserts]
        read = [
            claim
            for claim in alike
            if source.id in claim.details.get("sources", ())
            and (claim.mode == "correct") >= (proposal.change == "corrected")
        ]
        if read and not _is_another_time(proposal, read, displaced):
            return True
        return _may_echo(source) and not proposal.announces and any(claim.live for claim in alike)

    def _why_held(self, source: Source, proposal: Proposal, same: list[Claim]) -> str | None:
        if not source.trusted:
            return f"It comes from {source.source_class} text that the space does not trust."
        if _is_rejected(proposal, same):
            return "A reviewer has rejected this before."
        if proposal.confidence < self._hold_below:
            return f"Its confidence is below {self._hold_below}."
        return None

    def _add(self, source: Source, proposal: Proposal, period: Row, held: str | None) -> Claim:
        draft, claim_id = self._draft, self._draft.ids.next(ids.CLAIM)
        use_predicate(draft, proposal.predicate)
        details = proposal.details | {key: period.pop(key, None) for key in ("from_label", "to_label")}
        details |= {"sources": [source.id], "source_time": source.time, "source_class": source.source_class}
        details |= {
            "quote": proposal.quote,
            "held": held,
            "scope": source.scope_for(proposal.subject) or None,
            "confidence": None if proposal.confidence == 1 else proposal.confidence,
        }
        subject, target = (
            name and self._entity(name, None if held else proposal.kinds.get(name), claim_id)
            for name in (proposal.subject, proposal.object)
        )
        value = None if target else to_json(proposal.value)
        claim = draft.add_claim(
            "knowledge",
            claim_id,
            subject=subject,
            predicate=proposal.predicate,
            object=target,
            value=value,
            details=present(details),
            **period,
        )
        self._note(claim)
        return claim

    def _entity(self, name: str, kind: str | None, claim_id: str) -> str:
        draft = self._draft
        known = draft.directory.find(name, "subject")
        if kind is None or (known and "kind" in draft.directory.root(known).state(draft.at)):
            return naming.resolve(draft, name, "subject", claim_id)
        return naming.resolve(
            draft, EntityName(id=known and known.id, name=None if known else name, kind=kind), "subject", claim_id
        )


def _may_echo(source: Source) -> bool:
    return source.memory is None and source.source_class in ("agent", "tool", "web")


def _is_rejected(proposal: Proposal, same: list[Claim]) -> bool:
    asserts = proposal.change in ("holds", "corrected")
    return any(claim.status == "rejected" and claim.asserts == asserts for claim in same)


def _is_anothers(source: Source, proposal: Proposal, rivals: list[Claim]) -> bool:
    """One user's Sam need not be another's, so neither may close what the other was told."""
    scope = source.scope_for(proposal.subject)
    return any(each.live and each.asserts and scopes_differ(scope, each.details.get("scope", {})) for each in rivals)


def _is_another_time(proposal: Proposal, read: list[Claim], displaced: bool) -> bool:
    """Whether one text tells of the same value twice, as in "Oslo in 2010, Lima in 2015, and back to Oslo"."""
    moment, label = (proposal.end, "to_label") if proposal.change == "ended" else (proposal.start, "from_label")
    dates = {claim.statement(None).start for claim in read if label in claim.details}
    if moment and dates:
        return moment.instant not in dates
    quotes = (claim.details.get("quote", "") for claim in read)
    return displaced and not any(each in proposal.quote or proposal.quote in each for each in quotes)


def _is_later_word(source: Source, moment: Moment | None, claims: Iterable[Claim]) -> bool:
    """Whether some of the claims began between the date of this news and its telling, and all those give way."""
    if moment is None or moment.instant >= source.time:
        return False
    starts = (Start.of(claim) for claim in claims if claim.live and claim.asserts)
    since = [start for start in starts if moment.instant <= start.instant <= source.time]
    return bool(since) and all(overtakes(source, moment, start) for start in since)


def _latest(known: dict[Claim, str | None], instant: int) -> Claim | None:
    begun = (claim for claim in known if claim.live and claim.asserts and (claim.valid_from or 0) <= instant)
    return max(begun, key=lambda claim: (claim.valid_from, claim.id), default=None)


def _period(source: Source, proposal: Proposal, known: dict[Claim, str | None], placement: Placement | None) -> Row:
    """The mode and bounds of the claim, with their labels."""
    start, end = proposal.start, proposal.end
    if proposal.change == "ended":
        # "I left yesterday" ends even what was first heard of this morning.
        if _is_later_word(source, end, (claim for claim in known if (claim.valid_from or 0) < source.time)):
            end = None
        return {"mode": "end", "valid_to": end.instant if end else source.time, "to_label": end and end.label}
    period: Row = {"valid_from": start.instant if start else source.time, "from_label": start and start.label}
    if source.memory and not start:
        period["from_label"] = source.memory.details.get("from_label")
    if end and end.instant > period["valid_from"]:
        period |= {"valid_to": end.instant, "to_label": end.label}
    elif source.memory and (source.memory.valid_to or 0) > period["valid_from"]:
        period |= {"valid_to": source.memory.valid_to, "to_label": source.memory.details.get("to_label")}
    if proposal.change == "holds":
        return period
    # We were wrong: about the value that held when this was said, from its start and until the next took over.
    doubted = {
        claim: value
        for claim, value in known.items()
        if proposal.change == "corrected" or (placement and value == placement.value)
    }
    wrong = _latest(doubted, source.time)
    if wrong and not start:
        others = {claim: value for claim, value in known.items() if value != known[wrong]}
        before = _latest(others, wrong.valid_from or 0)
        since = (before.valid_from or 0) if before else instants.EARLIEST
        first = min(
            (
                claim
                for claim in doubted
                if claim.live and claim.asserts and known[claim] == known[wrong] and (claim.valid_from or 0) >= since
            ),
            key=lambda claim: claim.valid_from or 0,
        )
        period |= {"valid_from": first.valid_from, "from_label": first.details.get("from_label")}
    later = [
        claim.valid_from or 0
        for claim in known
        if claim.live and claim.asserts and (claim.valid_from or 0) > max(source.time, period["valid_from"])
    ]
    if later and "valid_to" not in period:
        period["valid_to"] = min(later)
    return period | {"mode": "correct" if proposal.change == "corrected" else "void"}
