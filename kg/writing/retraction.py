"""Retracting: we were wrong to record it. Reads as known before still show it."""

from kg.engine import Call
from kg.records import Claim
from kg.schemas.replies import WriteReply
from kg.schemas.writes import Retract
from kg.writing.commit import commit
from kg.writing.conclusions import let_stand
from kg.writing.contradictions import reconsider
from kg.writing.draft import Draft
from kg.writing.placement import place
from kg.writing.references import References
from kg.writing.withdrawal import withdraw


def retract(call: Call, request: Retract) -> WriteReply:
    """Withdraw claims or events, and all that rests on them alone. Whatever they closed reopens."""

    def fill(draft: Draft) -> None:
        references = References(draft, request.ids)
        references.require(request.ids, "ids")
        claims = [claim for each in request.ids for claim in references.claims(each)]
        events = [each for each, event in references.events.items() if event.get("recorded_to") is None]
        live = [claim for claim in claims if claim.live]
        let_stand(draft, live)
        reconsider(draft, withdraw(draft, claims, events, misread=_read_alike(draft, live)))
        draft.retracted_events = [references.events[each] | {"recorded_to": draft.at} for each in events]
        named = (
            [each] if each in references.events else [claim.id for claim in references.claims(each)]
            for each in request.ids
        )
        draft.reply_ids = list(dict.fromkeys(each for some in named for each in some))

    return commit(call, "retract", request, fill)


def _read_alike(draft: Draft, claims: list[Claim]) -> list[Claim]:
    """If one memory does not end another after all, nor may what was read from it end what was read from the other."""
    found = []
    for closer in claims:
        if closer.about == "memory" and closer.target and closer.details.get("cause") == "prose":
            old, new = (_read_from(draft, each) for each in (closer.target, closer.details["sources"][0]))
            found += [claim for claim in new if any(_compete(draft, claim, each) for each in old)]
    return found


def _read_from(draft: Draft, memory_id: str) -> list[Claim]:
    dependents = draft.load("writes/load_dependents", uids=[draft.uid(memory_id)])
    return [claim for claim in dependents if claim.live and "quote" in claim.details]


def _compete(draft: Draft, one: Claim, other: Claim) -> bool:
    """In one slot, or as opposites do, over one object."""
    here, there = place(draft, one), place(draft, other)
    return here.slot == there.slot or (here.subject, here.value) == (there.subject, there.value)
