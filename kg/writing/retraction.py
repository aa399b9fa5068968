"""Retracting: we were wrong to record it. Reads as known before still show it."""

from kg.engine import Call
from kg.schemas.replies import WriteReply
from kg.schemas.writes import Retract
from kg.writing.commit import commit
from kg.writing.conclusions import let_stand
from kg.writing.contradictions import reconsider
from kg.writing.draft import Draft
from kg.writing.references import References
from kg.writing.withdrawal import withdraw


def retract(call: Call, request: Retract) -> WriteReply:
    """Withdraw claims or events, and all that rests on them alone. Whatever they closed reopens."""

    def fill(draft: Draft) -> None:
        references = References(draft, request.ids)
        references.require(request.ids, "ids")
        claims = [claim for each in request.ids for claim in references.claims(each)]
        events = [each for each, event in references.events.items() if event.get("recorded_to") is None]
        let_stand(draft, [claim for claim in claims if claim.live])
        reconsider(draft, withdraw(draft, claims, events))
        draft.retracted_events = [references.events[each] | {"recorded_to": draft.at} for each in events]
        named = (
            [each] if each in references.events else [claim.id for claim in references.claims(each)]
            for each in request.ids
        )
        draft.reply_ids = list(dict.fromkeys(each for some in named for each in some))

    return commit(call, "retract", request, fill)
