"""Claims that close an earlier one, by naming its slot and value."""

from typing import Any

from kg.records import Claim, present
from kg.stores.base import Row
from kg.writing.draft import Draft
from kg.writing.placement import place
from kg.writing.recompute import load_versions


def restate(draft: Draft, claim: Claim, details: Row, **content: Any) -> Claim:
    """A new claim with the slot and value of an earlier one."""
    if claim.about == "memory":
        details |= {key: claim.attributes[key] for key in ("kind", "topic") if key in claim.attributes}
        content = {"text": claim.text} | content
    else:
        said = {"subject": claim.subject, "predicate": claim.predicate, "object": claim.object, "value": claim.value}
        content = said | content
    return draft.add_claim(claim.about, details=present(details), **content)


def first_to_start(claims: list[Claim]) -> Claim:
    return min(claims, key=lambda claim: (claim.valid_from, claim.id))


def supersede(draft: Draft, old: Claim, new: Claim) -> None:
    """End the old claim where the new one starts, or void it if the new one starts no later."""
    here, there = place(draft, new), place(draft, old)
    if (here.slot, here.value) == (there.slot, there.value):
        return
    derived = {"cause": "supersedes", "sources": [new.id]}
    if (new.valid_from or 0) > (old.valid_from or 0):
        details = derived | {"to_label": new.details.get("from_label")}
        restate(draft, old, details, mode="end", valid_to=new.valid_from, target=old.id)
        return
    restate(draft, old, dict(derived), mode="void", valid_from=old.valid_from, valid_to=old.valid_to, target=old.id)
    if here.slot == there.slot and new.valid_from != old.valid_from:
        # A void of one value leaves its stop on the others in force, so the new value is also put in its place.
        for version in load_versions(draft, set(old.version_ids)):
            ends = [end for end in (version.valid_to, new.valid_to) if end is not None]
            if all(version.valid_from < end for end in ends):
                details = {"cause": "replacement", "sources": [new.id], "confidence": new.details.get("confidence")}
                restate(
                    draft, new, details, mode="correct", valid_from=version.valid_from, valid_to=min(ends, default=None)
                )
