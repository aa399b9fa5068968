"""Retracting: we were wrong to record it. Reads as known before still show it."""

from kg.engine import Call
from kg.records import Claim
from kg.schemas.replies import WriteReply
from kg.schemas.writes import Retract
from kg.writing import entity_states
from kg.writing.amendment import reamend
from kg.writing.commit import commit
from kg.writing.draft import Draft
from kg.writing.references import References


def retract(call: Call, request: Retract) -> WriteReply:
    """Withdraw claims or events, and all that rests on them alone. Whatever they closed reopens."""

    def fill(draft: Draft) -> None:
        references = References(draft, request.ids)
        references.require(request.ids, "ids")
        claims = [claim for each in request.ids for claim in references.claims(each)]
        events = [each for each, event in references.events.items() if event.get("recorded_to") is None]
        withdraw(draft, claims, events)
        draft.retracted_events = [references.events[each] | {"recorded_to": draft.at} for each in events]
        named = (
            [each] if each in references.events else [claim.id for claim in references.claims(each)]
            for each in request.ids
        )
        draft.reply_ids = list(dict.fromkeys(each for some in named for each in some))

    return commit(call, "retract", request, fill)


def withdraw(draft: Draft, claims: list[Claim], event_ids: list[str]) -> None:
    gone = dict.fromkeys([*event_ids, *(claim.id for claim in claims if claim.live)])
    frontier = list(gone)
    while frontier:
        rows = draft.run("writes/load_dependents", uids=draft.uids(frontier))
        unfounded = [draft.adopt(row).id for row in rows if all(source in gone for source in row["live_sources"])]
        frontier = sorted(each for each in unfounded if each not in gone)
        gone |= dict.fromkeys(frontier)
    draft.retracted += gone
    withdrawn = [draft.claims[each] for each in gone if each in draft.claims]
    for claim in withdrawn:
        claim.recorded_to = draft.at
    draft.stir(withdrawn)
    reamend(draft, {claim.target for claim in withdrawn if claim.about == "amendment" and claim.target})
    if subjects := {claim.subject for claim in withdrawn if claim.about in ("entity", "merge") and claim.subject}:
        draft.directory.load(subjects)
        entity_states.restate(draft, [draft.directory[each] for each in subjects])
