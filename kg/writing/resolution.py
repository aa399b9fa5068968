"""Settling a conflict of any kind in one call."""

from kg.engine import Call
from kg.errors import Invalid
from kg.records import Claim
from kg.schemas.replies import WriteReply
from kg.schemas.writes import Resolve
from kg.stores.base import Row
from kg.writing.closing import supersede
from kg.writing.commit import commit
from kg.writing.contradictions import reconsider
from kg.writing.draft import Draft, take_each
from kg.writing.predicates import declare
from kg.writing.withdrawal import withdraw


def resolve(call: Call, request: Resolve) -> WriteReply:
    """Settle conflicts by saying which side to keep. For an undeclared predicate, that declares it."""

    def fill(draft: Draft) -> None:
        conflicts = open_conflicts(draft, request.ids)

        def take(conflict_id: str) -> None:
            if conflict_id not in conflicts:
                raise Invalid("", "is not the id of an open conflict in this space", code="not_open")
            settle(draft, conflicts[conflict_id], request.keep, {})

        take_each("ids", list(dict.fromkeys(request.ids)), take)
        draft.reply_ids = list(conflicts)

    return commit(call, "resolve", request, fill)


def open_conflicts(draft: Draft, conflict_ids: list[str]) -> dict[str, Row]:
    nodes = [row["node"] for row in draft.run("reads/conflicts_by_id", uids=draft.uids(conflict_ids))]
    draft.load_by_id(each for node in nodes for each in (*node["claims"], node.get("judgement", "")))
    return {node["id"]: node for node in nodes if "recorded_to" not in node}


def settle(draft: Draft, conflict: Row, keep: str, why: Row) -> None:
    """`why` goes into the claims that close something."""
    if conflict["kind"] == "undeclared_predicate":
        if keep == "older":
            raise Invalid("", "is about a whole predicate; keep `newer` to make it `one`, or `both` to make it `many`")
        return declare(draft, conflict["predicate"], "one" if keep == "newer" else "many")
    claims = [draft.claims[each] for each in conflict["claims"] if draft.claims[each].live]
    in_prose = conflict["kind"] == "rival_memories"
    if keep == "both" and not in_prose:
        raise Invalid("", "is between claims that cannot both hold; keep one, or correct their dates")
    if keep == "both":
        withdraw(draft, [draft.claims[conflict["judgement"]]], [])
    elif len(claims) > 1:
        claims.sort(key=lambda claim: (claim.statement(None).start if in_prose else 0, claim.id))
        kept, others = (claims[-1], claims[:-1]) if keep == "newer" else (claims[0], claims[1:])
        if keep == "newer" and conflict["kind"] in ("rival_memories", "rival_successors"):
            for other in others:
                supersede(draft, _with_restatements(draft, other), kept, why)
        else:
            wrong = [other for other in others if in_prose or _said(other) != _said(kept)]
            reconsider(draft, withdraw(draft, wrong, []))
    return None


def _said(claim: Claim) -> tuple[object, ...]:
    return claim.asserts, claim.object, claim.value, claim.text if claim.about == "memory" else None


def _with_restatements(draft: Draft, claim: Claim) -> list[Claim]:
    supporters = {each for version in draft.versions(claim.version_ids) for each in version.supporters}
    draft.load_by_id(supporters)
    return [draft.claims[each] for each in sorted(supporters) if draft.claims[each].live] or [claim]
