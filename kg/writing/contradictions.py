"""A new memory beside the current ones: it adds support to one, closes it, or is marked as in conflict with it."""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from kg.instants import DAY
from kg.memory_finder import LONGEST_MEMORY, Known, MemoryFinder
from kg.names import fold_name
from kg.prose import words
from kg.prose.clauses import clauses
from kg.prose.comparison import compare
from kg.prose.statements import statements_in
from kg.prose.verdict import Finding, Verdict
from kg.reading.present import DEFAULT_KINDS
from kg.records import Claim
from kg.schemas.ingestion import ingestion_of
from kg.time_rules import FOREVER
from kg.writing.closing import first_to_start, stop
from kg.writing.doubts import doubt
from kg.writing.draft import Draft
from kg.writing.news import Start, date_in, end_of, overtakes
from kg.writing.plausibility import is_plausible
from kg.writing.sources import Source, scope_of, scopes_differ

_MOST_DOUBTS = 3
# These kinds are accounts of a session or a persona, which a sentence does not replace.
_UNTOUCHED_KINDS = ("handoff", "identity")
_OWN_PERSON = re.compile(r"\b(?:i|my|me|the user)\b|^user\b", re.IGNORECASE)


class _Match(NamedTuple):
    finding: Finding
    claim_id: str
    is_earlier: bool


@dataclass(slots=True)
class _Standing:
    """A memory as it stands in the draft: its claims, and its period."""

    claims: list[Claim]
    start: int
    end: int

    @classmethod
    def alone(cls, claim: Claim) -> "_Standing":
        return cls([claim], *claim.statement(None)[2:])


_Doubt = tuple[Finding, _Standing, _Standing]


def detect(draft: Draft, claims: list[Claim]) -> None:
    _Detection(draft).run([claim for claim in claims if claim.mode == "observe" and _is_compared(claim)])


def reconsider(draft: Draft, withdrawn: list[Claim]) -> None:
    """With B gone from A, B, C, it is C that closes A."""
    gone = {claim.id for claim in withdrawn}
    closers = [each for each in withdrawn if each.about == "memory" and each.details.get("cause") == "prose"]
    reopened = {each.target or "" for each in closers if each.details["sources"][0] in gone}
    draft.load_by_id(reopened)
    reopen(draft, [draft.claims[each] for each in sorted(reopened)])


def reopen(draft: Draft, claims: list[Claim]) -> None:
    _Detection(draft).run([claim for claim in claims if claim.live and claim.mode == "observe" and _is_compared(claim)])


def _kind(claim: Claim) -> str:
    return fold_name(claim.attributes.get("kind", DEFAULT_KINDS["memory"]))


def _is_compared(claim: Claim) -> bool:
    return len(claim.text or "") <= LONGEST_MEMORY and _kind(claim) not in _UNTOUCHED_KINDS


def are_apart(one: Claim, other: Claim) -> bool:
    """Whether the caller has said that they are about different things, or has already said how they stand."""
    first, second = one.attributes, other.attributes
    entities = [set(each.get("entities") or ()) for each in (first, second)]
    if scopes_differ(scope_of(first), scope_of(second)) or (all(entities) and entities[0].isdisjoint(entities[1])):
        return True
    # "Lives in Oslo", filed under Tom, is not about whoever says "I".
    if any(entities) and not all(entities) and _has_no_subject(one if entities[0] else other):
        return True
    if len({fold_name(each["author"]) for each in (first, second) if "author" in each}) > 1 and any(
        map(_is_about_its_author, (one, other))
    ):
        return True
    return ("topic" in first and "topic" in second) or other.id in first.get("supersedes", ())


def _is_about_its_author(claim: Claim) -> bool:
    return bool(_OWN_PERSON.search(claim.text or "")) or _has_no_subject(claim)


def _has_no_subject(claim: Claim) -> bool:
    return any(not each.subject for each in clauses(claim.text or ""))


def is_new_occasion(claim: Claim, others: list[Claim]) -> bool:
    """ "I paid the rent" can be news again next month, and "I ran today" the next day."""
    return abs((claim.valid_from or 0) - max(each.valid_from or 0 for each in others)) >= DAY and any(
        (each.has("past", "perfect") and each.verb != "be" and not each.when and not each.says("by"))
        or any(word.kind == words.DAY for word in (*each.rest, *each.when))
        for each in clauses(claim.text or "")
    )


class _Detection:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._settings = draft, ingestion_of(draft.head.ingestion)
        self._standing: dict[str, _Standing] = {}
        self._closures = 0

    def run(self, claims: list[Claim]) -> None:
        if not claims:
            return
        draft = self._draft
        draft.memo.memories.catch_up(draft.run, draft.head.seq)
        # This change may not be stored after all, so its memories go into a finder of their own.
        fresh, matches = MemoryFinder(draft.space), []
        for claim in claims:
            self._standing[claim.id] = _Standing.alone(claim)
            text, start = claim.text or "", claim.valid_from or 0
            found = [known for finder in (fresh, draft.memo.memories) if len(finder) for known in finder.like(text)]
            matches.append(
                [match for known in found if known.claim_id != claim.id and (match := _match(known, text, start))]
            )
            fresh.add(Known(claim.id, text, start))
        self._load({match.claim_id for some in matches for match in some} - self._standing.keys())
        for claim, some in zip(claims, matches, strict=True):
            self._act(claim, sorted(some, key=lambda match: (match.finding.verdict, match.claim_id), reverse=True))

    def _load(self, claim_ids: set[str]) -> None:
        draft = self._draft
        draft.load_by_id(claim_ids)
        claims = [draft.claims[each] for each in claim_ids if draft.claims[each].live]
        versions = draft.versions(each for claim in claims for each in claim.version_ids)
        draft.load_by_id(each for version in versions for each in version.supporters)
        for claim in filter(_is_compared, claims):
            if last := max(draft.versions(claim.version_ids), key=lambda version: version.end, default=None):
                support = [draft.claims[each] for each in last.supporters if draft.claims[each].live]
                self._standing[claim.id] = _Standing(support, last.valid_from, last.end)

    def _act(self, claim: Claim, matches: list[_Match]) -> None:
        own, doubts, closures = self._standing[claim.id], list[_Doubt](), self._closures
        seen: list[_Standing] = [own]
        for found, other_id, is_earlier in matches:
            other = self._standing.get(other_id)
            if other is None or any(other is each for each in seen) or are_apart(claim, other.claims[0]):
                continue
            earlier, later = (other, own) if is_earlier else (own, other)
            if not earlier.start <= later.start < min(earlier.end, later.end):
                continue
            seen.append(other)
            if "text" in other.claims[0].amended:
                # It was found by its first words, and is judged by those that it has now.
                anew = compare(
                    *(str(each.claims[0].amended.get("text", each.claims[0].text)) for each in (earlier, later))
                )
                if anew is None:
                    continue
                found = anew
            if found.verdict != Verdict.RESTATES:
                doubts += self._weigh(found, earlier, later)
            elif is_earlier and self._join(claim, other):
                return
        if not self._draft.is_new(claim):
            return
        # A guess at what it bears on is only of use if nothing surer was found.
        sure = [each for each in doubts if each[0].verdict > Verdict.RELATED]
        for found, earlier, later in sure[:_MOST_DOUBTS] or doubts[: self._closures == closures]:
            if later.start < earlier.end:
                doubt(self._draft, earlier.claims[0], later.claims[0], found.why)

    def _weigh(self, found: Finding, earlier: _Standing, later: _Standing) -> list[_Doubt]:
        text, author = later.claims[0].text or "", later.claims[0].details.get("author")
        if found.verdict == Verdict.CERTAIN and all(
            is_plausible(self._draft, each, each.subject or author) for each in statements_in(text)
        ):
            return self._close(earlier, later, found)
        return [(found, earlier, later)]

    def _join(self, claim: Claim, other: _Standing) -> bool:
        first = other.claims[0]
        metadata = first.attributes.get("metadata", {})
        fits = all(metadata.get(key, value) == value for key, value in claim.details.get("metadata", {}).items())
        plain = all("topic" not in each.details and each.valid_to is None for each in (claim, first))
        if (
            not (self._draft.is_new(claim) and fits and plain and _kind(claim) == _kind(first))
            or "supersedes" in claim.details
        ):
            return False
        if not self._may_close(claim) or is_new_occasion(claim, other.claims):
            return False
        claim.details["restates"] = first.attributes.get("restates", first.id)
        other.claims.append(claim)
        self._standing[claim.id] = other
        return True

    def _may_close(self, claim: Claim) -> bool:
        """Not if it is itself in doubt."""
        details = claim.attributes
        trusted = self._settings.trusts(details.get("source_class", "agent"), details.get("author"))
        return trusted and details.get("confidence", 1) >= self._settings.hold_below

    def _close(self, earlier: _Standing, later: _Standing, found: Finding) -> list[_Doubt]:
        """Close as much of the earlier as the later is news to. Gives what is left in doubt."""
        news, head = first_to_start(later.claims), self._draft.head
        source = Source.of_memory(news, head)
        moment, ahead = date_in(source)
        if not self._may_close(news) or (ahead and not moment):
            return [(found, earlier, later)]

        def start_of(claim: Claim) -> Start:
            own = date_in(Source.of_memory(claim, head))[0]
            return Start(own.instant, stated=True, unknown=False) if own else Start.of(claim)

        def gives_way(claim: Claim) -> bool:
            if (claim.valid_from or 0) > max(source.time, moment.instant if moment else source.time):
                return False
            return (
                not moment or (start := start_of(claim)).instant <= moment.instant or overtakes(source, moment, start)
            )

        claims = sorted(earlier.claims, key=lambda claim: (claim.valid_from, claim.id))
        gone = list(takewhile(gives_way, claims))
        if not gone:
            # Of a move "in 2020" and a home since that March, either may have come first.
            return [(found, earlier, later)] if moment and start_of(claims[0]).instant < end_of(moment) else []
        instant, label = source.time, news.details.get("from_label")
        if moment and moment.instant > earlier.start:
            instant, label = moment.instant, moment.label
        again = claims[len(gone) :]
        resumed = _Standing(again, (again[0].valid_from or 0) if again else FOREVER, earlier.end)
        why = {"cause": "prose", "reasoning": found.why, "sources": [news.id]}
        stop(self._draft, gone, instant, label, why, resumed.start)
        earlier.claims, earlier.end = gone, min(earlier.end, instant)
        self._closures += 1
        if self._draft.is_new(news):
            news.details["replaces"] = [*news.details.get("replaces", ()), gone[0].id]
        self._standing |= dict.fromkeys((claim.id for claim in again), resumed)
        # What was said again after the news is in its turn the later word.
        back = later.start < resumed.start < later.end and compare(source.text, again[0].text or "")
        return self._weigh(back, later, resumed) if back else []


def _match(known: Known, text: str, start: int) -> _Match | None:
    is_earlier = known.start <= start
    found = compare(known.text, text) if is_earlier else compare(text, known.text)
    return found and _Match(found, known.claim_id, is_earlier)
