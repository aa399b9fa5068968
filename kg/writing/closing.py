"""Claims that close an earlier one, by naming its slot and value."""

from typing import Any

from kg.records import Claim, present
from kg.stores.base import Row
from kg.time_rules import FOREVER
from kg.writing.draft import Draft
from kg.writing.placement import place
from kg.writing.windows import Windows


def restate(draft: Draft, claim: Claim, details: Row, **content: Any) -> Claim:
    """A new claim with the slot and value of an earlier one."""
    if claim.about == "memory":
        details |= {key: claim.attributes[key] for key in ("kind", "topic", "restates") if key in claim.attributes}
        content = {"text": claim.text} | content
    else:
        said = {"subject": claim.subject, "predicate": claim.predicate, "object": claim.object, "value": claim.value}
        content = said | content
    return draft.add_claim(claim.about, details=present(details), **content)


def first_to_start(claims: list[Claim]) -> Claim:
    return min(claims, key=lambda claim: (claim.valid_from, claim.id))


def stop(
    draft: Draft, claims: list[Claim], instant: int, label: str | None, why: Row, resumes: int = FOREVER
) -> list[Claim]:
    """Stop an item, given by its claims, at an instant. A later return of its value, as at `resumes`, is left alone."""
    first = first_to_start(claims)
    last_end, returns = _last_end_and_return(draft, claims)
    until = min(returns, resumes, max(claim.statement(None).end for claim in claims))
    closers = []
    if instant > (first.valid_from or 0):
        at, label = (last_end, None) if returns < instant else (instant, label)
        closers.append(restate(draft, first, why | {"to_label": label}, mode="end", valid_to=at, target=first.id))
    start = max(instant, first.valid_from or 0)
    # An `end` does not reach a claim that starts no earlier.
    if start < until and any((claim.valid_from or 0) >= instant for claim in claims):
        valid_to = None if until == FOREVER else until
        details = why | {"from_label": label if start == instant else first.details.get("from_label")}
        closers.append(
            restate(draft, first, details, mode="void", valid_from=start, valid_to=valid_to, target=first.id)
        )
    return closers


def _last_end_and_return(draft: Draft, claims: list[Claim]) -> tuple[int, int]:
    """When the claims' last version ends, and when another claim of the same value first starts after that."""
    versions = draft.versions({each for claim in claims for each in claim.version_ids})
    last_end = max((version.end for version in versions), default=FOREVER)
    if last_end == FOREVER or (claims[0].about == "memory" and "topic" not in claims[0].details):
        return FOREVER, FOREVER
    here = place(draft, claims[0])
    starts = (
        other.statement(None).start
        for other in Windows(draft).stored_in([here.slot])
        if other.live and other.asserts and other not in claims and place(draft, other).value == here.value
    )
    return last_end, min((start for start in starts if start >= last_end), default=FOREVER)


def supersede(draft: Draft, claims: list[Claim], new: Claim, why: Row | None = None) -> None:
    """End the old item where the new claim starts, or void it if the new one starts no later."""
    old, start = first_to_start(claims), new.valid_from or 0
    here, there = place(draft, new), place(draft, old)
    if (here.slot, here.value) == (there.slot, there.value):
        return
    stop(
        draft, claims, start, new.details.get("from_label"), {"cause": "supersedes", "sources": [new.id], **(why or {})}
    )
    if here.slot == there.slot and start < (old.valid_from or 0):
        # A void of one value leaves its stop on the others in force, so the new value is also put in its place.
        for version in draft.versions(old.version_ids):
            ends = [end for end in (version.valid_to, new.valid_to) if end is not None]
            if all(version.valid_from < end for end in ends):
                details = {"cause": "replacement", "sources": [new.id], "confidence": new.details.get("confidence")}
                restate(
                    draft, new, details, mode="correct", valid_from=version.valid_from, valid_to=min(ends, default=None)
                )
