"""A memory and the facts that it states, in one change."""

from kg import instants
from kg.engine import Call
from kg.errors import Invalid
from kg.schemas.agents import Remember, Stated
from kg.schemas.ingestion import ingestion_of
from kg.schemas.replies import WriteReply
from kg.schemas.writes import NewKnowledge, NewMemory, given
from kg.writing.commit import commit
from kg.writing.draft import Draft
from kg.writing.statements import link_mentions, memories_taker, take_claims


def remember(call: Call, request: Remember) -> WriteReply:
    """Record a piece of prose, and with it any facts that it states. The reply shows what closed or conflicts."""
    memory = NewMemory.model_construct(
        **given(request, *(NewMemory.model_fields.keys() & Remember.model_fields.keys()))
    )
    take_memory = memories_taker([memory], interpret=True)

    def fill(draft: Draft) -> None:
        try:
            take_memory(draft)
        except Invalid as error:
            faults = [each._replace(field=each.field.removeprefix("memories[0].")) for each in error.faults]
            raise Invalid(*faults[0], *faults[1:], code=error.code, **error.extra) from None
        if not request.claims:
            return
        if not ingestion_of(draft.head.ingestion).trusts(request.source_class or "agent", request.author):
            raise Invalid("claims", "count at once, so they cannot come from an untrusted source; send the text alone")
        take_claims(draft, [_as_claim(each, request, draft.reply_ids[0], draft.at) for each in request.claims])
        # News that ends a text of several facts need not bear on them all, so it is their source but not their premise.
        for claim_id in draft.reply_ids[1:] if len(request.claims) > 1 else ():
            draft.claims[claim_id].details["cause"] = "stated"
        link_mentions(draft)

    return commit(call, "remember", request, fill)


def _as_claim(stated: Stated, request: Remember, memory_id: str, now: int) -> NewKnowledge:
    fields = given(stated, *Stated.model_fields)
    if stated.mode == "end":
        fields.setdefault("valid_to", request.valid_to or request.valid_from or instants.iso(now))
    else:
        fields = given(request, "valid_from", "valid_to") | fields
    return NewKnowledge.model_construct(**fields, sources=[memory_id], source_class=request.source_class)
