"""A reviewer's word on claims: release what was held, or reject it so that it does not come back."""

from kg import slots
from kg.engine import Call
from kg.errors import Invalid
from kg.records import Claim
from kg.schemas.replies import WriteReply
from kg.schemas.writes import Review
from kg.writing.commit import commit
from kg.writing.contradictions import reconsider
from kg.writing.draft import Draft, take_each
from kg.writing.placement import place
from kg.writing.references import References
from kg.writing.withdrawal import release, withdraw


def _claims(draft: Draft, request: Review, statuses: tuple[str, ...], otherwise: str) -> list[Claim]:
    references, found = References(draft, request.ids), dict[Claim, None]()
    references.require(request.ids, "ids")

    def take(item_id: str) -> None:
        claims = [claim for claim in references.claims(item_id) if claim.status in statuses]
        if not claims:
            raise Invalid("", otherwise, code="not_reviewable")
        found.update(dict.fromkeys(claims))

    take_each("ids", request.ids, take)
    draft.reply_ids, draft.cause = [claim.id for claim in found], "reviewer"
    return list(found)


def approve(call: Call, request: Review) -> WriteReply:
    """Release held claims. Each counts from now on, in the place where it was recorded."""

    def fill(draft: Draft) -> None:
        release(draft, _claims(draft, request, ("held",), "is not a claim that waits for review"))

    return commit(call, "approve", request, fill)


def reject(call: Call, request: Review) -> WriteReply:
    """Retract claims, held or not, and refuse them if they are extracted again. New evidence waits for review."""

    def fill(draft: Draft) -> None:
        reject_claims(
            draft, _claims(draft, request, ("live", "held"), "is not a claim that counts or waits for review")
        )

    return commit(call, "reject", request, fill)


def reject_claims(draft: Draft, claims: list[Claim]) -> None:
    withdrawn = withdraw(draft, claims, [], "rejected")
    # What was read from a rejected memory is rejected with it.
    memories = {claim.id for claim in withdrawn if claim.status == "rejected" and claim.about == "memory"}
    for claim in withdrawn:
        if "quote" in claim.details and claim.details["sources"][0] in memories:
            claim.turns[-1]["status"] = draft.turned[claim.id] = "rejected"
    note_rejections(draft, withdrawn)
    reconsider(draft, [*withdrawn, *withdraw(draft, _summaries_beside(draft, withdrawn), [])])


def _summaries_beside(draft: Draft, claims: list[Claim]) -> list[Claim]:
    """A model's summary of a message may well repeat the claim that was read from it, in any words."""
    sources = {each.details["sources"][0] for each in claims if each.status == "rejected" and "quote" in each.details}
    dependents = draft.load("writes/load_dependents", uids=draft.uids(sources)) if sources else []
    return [claim for claim in dependents if claim.about == "memory" and claim.asserts and "model" in claim.details]


def note_rejections(draft: Draft, claims: list[Claim]) -> None:
    for claim in (each for each in claims if each.status == "rejected"):
        if claim.about == "knowledge":
            draft.rejections[claim.id] = slots.of_entity(draft.space, place(draft, claim).subject or "")
        elif claim.about == "memory" and claim.text:
            draft.rejections[claim.id] = slots.of_topic(draft.space, claim.text)
