"""From a draft's claims to versions: what still stands, what is replaced, and what is new."""

from collections import defaultdict

from kg import ids
from kg.records import Claim, Version
from kg.time_rules import FOREVER, Stretch
from kg.writing.conclusions import follow_premises, note_premises
from kg.writing.doubts import review_doubts
from kg.writing.draft import Draft
from kg.writing.marks import marks_from
from kg.writing.opposites import close_opposites
from kg.writing.outlook import Outlook
from kg.writing.overlaps import mark_overlaps
from kg.writing.placement import Placement
from kg.writing.revision import Disjoint, Revision
from kg.writing.successors import review_successors
from kg.writing.windows import Window, Windows

# A version's conflicts are filed by signature. Those that the time rules find start with this.
_DISPUTE = "dispute:"


def recompute(draft: Draft, derive: bool = True) -> Revision:
    """Without `derive`, no claims are appended: a replay has them from the ledger."""
    windows = Windows(draft)
    if derive:
        close_opposites(draft, windows)
    outlook = Outlook(draft, windows.compute())
    if derive:
        note_premises(draft, outlook)
    while derive and follow_premises(draft, outlook):
        outlook = Outlook(draft, windows.compute())
    stirred = len(draft.stirred)
    review_successors(draft)
    review_doubts(draft, outlook)
    touched = outlook.windows if len(draft.stirred) == stirred else windows.compute()
    standing = _standing_versions(draft, touched)
    revision = Revision(cuts=windows.file())
    comparison = _Comparison(draft, windows, standing, revision)
    for window in touched:
        comparison.add(window)
    comparison.finish()
    mark_overlaps(draft, revision)
    for version, marks in revision.marks.items():
        marks["at"] = version.marks[-1]["at"] if version.marks else draft.at
        if version.marks[-1:] != [marks]:
            version.marks.append(marks | {"at": draft.at})
            if version.recorded_from != draft.at:
                revision.remarked.add(version)
    return revision


def _standing_versions(draft: Draft, touched: list[Window]) -> dict[Version, str]:
    """The stored versions within the windows, each with its slot."""
    slot_of = {
        version_id: window.slot
        for window in touched
        for claim in window.stored
        if claim.version_ids and claim.statement(None).start < window.until
        for version_id in claim.version_ids
    }
    return {version: slot_of[version.id] for version in draft.versions(slot_of)}


class _Comparison:
    def __init__(self, draft: Draft, windows: Windows, standing: dict[Version, str], revision: Revision) -> None:
        self._draft, self._windows, self._revision = draft, windows, revision
        self._unmatched = {(version.fact, version.valid_from, version.end): version for version in standing}
        self._old_slots = standing
        self._new_slots: dict[Version, str] = {}
        self._support: dict[Version, list[Claim]] = {}
        self._old_disputes = {
            signature: conflict_id
            for version in standing
            for signature, conflict_id in version.marks[-1].get("conflicts", {}).items()
            if signature.startswith(_DISPUTE)
        }
        self._disputes: set[str] = set()

    def add(self, window: Window) -> None:
        if window.result is None:
            return
        disputed = self._disputed(window) if window.result.disputes else {}
        for stretch in window.result.stretches:
            if stretch.start >= window.until:
                break
            support = [window.claims[position] for position in stretch.support]
            closers = [window.claims[position] for position in stretch.closers]
            marks = marks_from(support, closers, stretch.start, stretch.end)
            for claim in support:
                if claim in disputed:
                    marks.setdefault("conflicts", {}).update(disputed[claim])
            version = self._version(self._windows.placement(support[0]), stretch, support)
            self._revision.marks[version] = marks
            links = {("SUPPORTED_BY", claim.id) for claim in support} | {("CLOSED_BY", claim.id) for claim in closers}
            if version.type == "memory":
                links |= {("MENTIONS", each) for claim in support for each in claim.attributes.get("mentions", ())}
            self._revision.linked += [(version, kind, target) for kind, target in links - version.links]
            if gone := version.links - links:
                self._revision.unlinked[version] = gone

    def _disputed(self, window: Window) -> dict[Claim, dict[str, str]]:
        disputed: defaultdict[Claim, dict[str, str]] = defaultdict(dict)
        for dispute in window.result.disputes if window.result else ():
            if dispute.at >= window.until:
                continue
            claims = [window.claims[position] for position in dispute.statements]
            signature = _DISPUTE + ids.short_hash(" ".join([dispute.kind, *(claim.id for claim in claims)]))
            placement = self._windows.placement(claims[0])
            conflict_id = self._old_disputes.get(signature) or self._draft.open_conflict(
                dispute.kind,
                (claim.id for claim in claims),
                subject=placement.subject,
                predicate=placement.meaning and placement.meaning.name,
            )
            self._disputes.add(signature)
            for claim in claims:
                disputed[claim][signature] = conflict_id
        return disputed

    def _version(self, placement: Placement, stretch: Stretch, support: list[Claim]) -> Version:
        """The stored version with this value and period, or a new one."""
        draft, meaning, first = self._draft, placement.meaning, support[0]
        fact = f"{placement.group}/{placement.value}"
        rivalry = placement.group if meaning and meaning.cardinality is None else None
        version = self._unmatched.get((fact, stretch.start, stretch.end))
        # A memory has the words of its first supporter, and those that restate it may have others.
        if version and (meaning or version.text == first.text):
            del self._unmatched[fact, stretch.start, stretch.end]
            if version.rivalry != rivalry:
                version.rivalry = rivalry
                self._revision.remarked.add(version)
            return version
        valid_to = None if stretch.end == FOREVER else stretch.end
        if meaning:
            version = Version(draft.ids.next(ids.KNOWLEDGE), "knowledge", fact, stretch.start, valid_to, draft.at)
            version.subject, version.predicate, version.object = placement.subject, meaning.name, placement.object
            version.value, version.rivalry = first.value, rivalry
        else:
            version = Version(draft.ids.next(ids.MEMORY), "memory", fact, stretch.start, valid_to, draft.at)
            version.text, version.topic = first.text, first.details.get("topic")
        self._revision.created.append(version)
        self._new_slots[version], self._support[version] = placement.slot, support
        return version

    def finish(self) -> None:
        draft, revision = self._draft, self._revision
        for signature in self._old_disputes.keys() - self._disputes:
            draft.settle_conflict(self._old_disputes[signature])
        revision.replaced = list(self._unmatched.values())
        for version in revision.replaced:
            version.recorded_to = draft.at
        if revision.replaced:
            self._link_to_replaced()

    def _link_to_replaced(self) -> None:
        """A version replaces those it overlaps in its slot, and those of its claims or of what they supersede."""
        replaced = self._revision.replaced
        slot_of = self._old_slots | self._new_slots
        in_slots = Disjoint(replaced, slot_of.__getitem__)
        by_claim = defaultdict(list)
        for version in replaced:
            for kind, claim_id in version.links:
                if kind == "SUPPORTED_BY":
                    by_claim[claim_id].append(version)
        for version, support in self._support.items():
            olds = set(in_slots.overlapping(version))
            for claim in support:
                if (moved := by_claim.get(claim.id)) and slot_of[moved[0]] != slot_of[version]:
                    olds.update(old for old in moved if old.valid_from < version.end and version.valid_from < old.end)
                if self._draft.is_new(claim):
                    earlier = (*claim.details.get("supersedes", ()), *claim.details.get("replaces", ()))
                    olds.update(old for each in earlier for old in by_claim.get(each, ()))
            self._revision.linked += [(version, "SUPERSEDES", old.id) for old in olds if old.type == version.type]
