"""Changing an item's tags, kind, confidence, importance, metadata or pin. An amendment is a claim of its own."""

from typing import get_args

from kg.engine import Call
from kg.errors import Invalid
from kg.names import fold_name
from kg.reading.present import DEFAULT_KINDS
from kg.records import Claim
from kg.schemas.replies import WriteReply
from kg.schemas.writes import Amend, KnowledgeKind, given
from kg.stores.base import Row
from kg.writing.closing import stop
from kg.writing.commit import commit
from kg.writing.draft import Draft, take_each
from kg.writing.references import References

_AMENDABLE = ("tags", "kind", "confidence", "importance", "metadata", "pinned")
# The curator also rewords an item, and files a memory under one that it repeats.
_CURATED = ("text", "restates")


def amend(call: Call, request: Amend) -> WriteReply:
    """Change the tags, kind, confidence, importance, metadata or pin of memories and knowledge."""
    changes = given(request, *_AMENDABLE)
    if not changes:
        raise Invalid("tags", f"give at least one of {', '.join(_AMENDABLE)}")

    def fill(draft: Draft) -> None:
        references = References(draft, request.ids)
        references.require(request.ids, "ids")
        targets: dict[str, None] = {}

        def take(item_id: str) -> None:
            for claim in references.assertions(item_id, ""):
                if claim.about == "knowledge" and request.kind not in (None, *get_args(KnowledgeKind)):
                    raise Invalid("", f"is knowledge, whose kind is one of {', '.join(get_args(KnowledgeKind))}")
                targets[claim.id] = None

        take_each("ids", request.ids, take)
        amend_claims(draft, list(targets), changes)

    return commit(call, "amend", request, fill)


def amend_claims(draft: Draft, targets: list[str], changes: Row) -> None:
    for target in targets:
        amendment = draft.add_claim("amendment", target=target, details=changes)
        draft.reply_ids.append(amendment.id)
        if "kind" in changes:
            _keep_ended(draft, draft.claims[target], amendment)
    reamend(draft, set(targets))


def _keep_ended(draft: Draft, claim: Claim, amendment: Claim) -> None:
    """A new kind takes a topic's memory away from whatever closed it there, which must not bring it back."""
    kind = claim.attributes.get("kind", DEFAULT_KINDS["memory"])
    if "topic" not in claim.details or fold_name(kind) == fold_name(amendment.details["kind"]):
        return
    why = {"cause": "amendment", "sources": [amendment.id]}
    versions = draft.versions(claim.version_ids)
    last = max(versions, key=lambda version: version.end, default=None)
    if last is None:
        stop(draft, [claim], claim.valid_from or 0, None, why)
    elif last.valid_to not in (None, claim.valid_to):
        stop(draft, [claim], last.end, last.marks[-1].get("to_label"), why)


def reamend(draft: Draft, claim_ids: set[str]) -> None:
    draft.load_by_id(claim_ids)
    for claim_id, concerning in draft.concerning(claim_ids).items():
        claim = draft.claims[claim_id]
        amendments, was_filed = [each for each in concerning if each.about == "amendment"], "restates" in claim.amended
        claim.amended = {
            key: value for each in amendments for key, value in each.details.items() if key in (*_AMENDABLE, *_CURATED)
        }
        if mentioned := [each.subject for each in amendments if each.subject]:
            claim.amended["mentions"] = [*claim.details.get("mentions", ()), *mentioned]
        moving = [claim]
        if "topic" in claim.details or was_filed or "restates" in claim.amended:
            # That is part of its slot, so what closes the memory goes with it.
            moving += [each for each in concerning if each.about == "memory"]
            name, default = ("kind", DEFAULT_KINDS["memory"]) if "topic" in claim.details else ("restates", claim.id)
            for closer in moving[1:]:
                closer.amended = {name: claim.attributes.get(name, default)}
        for each in moving:
            draft.refile(each)
        draft.stir(moving)
