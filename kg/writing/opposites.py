"""`dislikes` ends `likes`. The closing claims go by the dates, so the order of arrival does not matter."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import replace

from kg.records import Claim, present
from kg.writing.draft import Draft
from kg.writing.placement import place
from kg.writing.predicates import use_predicate
from kg.writing.windows import Windows


def close_opposites(draft: Draft, windows: Windows) -> None:
    changed = [claim for claim in windows.changed_claims() if claim.live and claim.about == "knowledge"]
    pairs: dict[tuple[frozenset[str], str | None], None] = {}
    for claim in changed:
        placement = windows.placement(claim)
        if claim.asserts and placement.meaning and placement.meaning.opposite:
            mirror = replace(claim, predicate=placement.meaning.opposite)
            pairs[frozenset({placement.slot, place(draft, mirror).slot}), placement.value] = None
    if not pairs:
        return

    by_fact = defaultdict(list)
    for claim in sorted(
        {*changed, *windows.stored_in({slot for both, _ in pairs for slot in both})}, key=lambda c: c.id
    ):
        if claim.live:
            placement = windows.placement(claim)
            by_fact[placement.slot, placement.value].append(claim)
    for both, value in pairs:
        one, other = (by_fact[slot, value] for slot in sorted(both))
        _close(draft, windows, one, other)
        _close(draft, windows, other, one)


def _close(draft: Draft, windows: Windows, claims: list[Claim], opposites: list[Claim]) -> None:
    closed_already = {claim.details["sources"][0] for claim in opposites if claim.details.get("cause") == "opposite"}
    rivals = sorted((claim for claim in opposites if claim.asserts), key=lambda claim: claim.valid_from or 0)
    starts = [claim.valid_from or 0 for claim in rivals]
    for claim in claims:
        if not claim.asserts or claim.id in closed_already or claim.valid_from is None or not rivals:
            continue
        tied = slice(bisect_left(starts, claim.valid_from), bisect_right(starts, claim.valid_from))
        label = claim.details.get("from_label")
        if claim.mode == "correct" and draft.is_new(claim):
            closing = {"mode": "void", "valid_from": claim.valid_from, "valid_to": claim.valid_to}
            labels = {"from_label": label, "to_label": claim.details.get("to_label")}
        elif any(rival.id < claim.id for rival in rivals[tied]):
            next_start = starts[tied.stop] if tied.stop < len(starts) else None
            closing, labels = (
                {"mode": "void", "valid_from": claim.valid_from, "valid_to": next_start},
                {"from_label": label},
            )
        elif tied.start:
            closing, labels = {"mode": "end", "valid_to": claim.valid_from}, {"to_label": label}
        else:
            continue
        meaning = windows.placement(rivals[0]).meaning
        draft.add_claim(
            "knowledge",
            subject=claim.subject,
            predicate=meaning and use_predicate(draft, meaning.name).name,
            object=claim.object,
            value=claim.value,
            details=present({"cause": "opposite", "sources": [claim.id], **labels}),
            **closing,  # type: ignore[arg-type]
        )
