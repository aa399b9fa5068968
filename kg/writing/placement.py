"""Which slot a claim counts in. That follows from today's merges, declarations and amendments."""

from typing import NamedTuple

from kg import ids, slots
from kg.names import fold_name, fold_value
from kg.predicates import Meaning
from kg.reading.present import DEFAULT_KINDS
from kg.records import Claim
from kg.writing.draft import Draft


class Placement(NamedTuple):
    group: str  # All the slots of one subject and predicate.
    slot: str
    value: str | None  # Equal for equal values.
    fresh: bool  # Nothing stored can be in this slot, since its key names something new.
    meaning: Meaning | None = None
    subject: str | None = None
    object: str | None = None

    @property
    def wildcard_slot(self) -> str | None:
        """Where the ends and voids that name no value are, if not in the slot itself."""
        return f"{self.group}/{slots.EVERY}" if self.meaning and self.meaning.cardinality != "one" else None


def place(draft: Draft, claim: Claim) -> Placement:
    if claim.subject is None or claim.predicate is None:
        return _place_memory(draft, claim)
    directory = draft.directory
    subject = directory[claim.subject].root_id(draft.at)
    target = claim.object and directory[claim.object].root_id(draft.at)
    meaning = draft.meaning(claim.predicate)
    if meaning.stands_for and not meaning.inverse:
        meaning = draft.meaning(meaning.stands_for)
    elif meaning.stands_for and target:
        subject, target, meaning = target, subject, draft.meaning(meaning.stands_for)

    group = f"{slots.of_predicate(draft.space, meaning.name)}/{subject}"
    value = target or (claim.value and ids.short_hash(fold_value(claim.value)))
    lane = slots.ONE if meaning.cardinality == "one" else value or slots.EVERY
    fresh = subject in draft.born or lane in draft.born
    return Placement(group, f"{group}/{lane}", value, fresh, meaning, subject, target)


def _place_memory(draft: Draft, claim: Claim) -> Placement:
    attributes = claim.attributes
    if "topic" in attributes:
        kind = ids.short_hash(fold_name(attributes.get("kind", DEFAULT_KINDS["memory"])))
        group = f"{slots.of_topic(draft.space, attributes['topic'])}/{kind}"
        return Placement(group, f"{group}/{slots.ONE}", claim.text and ids.short_hash(claim.text), False)
    first = attributes.get("restates") or claim.target or claim.id
    group = f"{draft.space}/m/-/{first}"
    return Placement(group, f"{group}/{slots.ONE}", slots.ONE, ids.change_of(first) == draft.seq)
