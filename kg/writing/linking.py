"""A named link between two memories is a claim that derives from both, so it is erased with either."""

from kg.engine import Call
from kg.errors import Invalid
from kg.records import Claim
from kg.schemas.agents import AddLink
from kg.schemas.replies import WriteReply
from kg.writing.closing import first_to_start
from kg.writing.commit import commit
from kg.writing.draft import Draft
from kg.writing.references import References


def link(call: Call, request: AddLink) -> WriteReply:
    """Say how one memory bears on another. Retracting the link takes it away."""

    def fill(draft: Draft) -> None:
        references, ends = References(draft, [request.source, request.target]), []
        for field in ("source", "target"):
            end = first_to_start(references.assertions(getattr(request, field), field))
            if end.about != "memory":
                raise Invalid(field, "is a fact; only memories are linked")
            ends.append(end.id)
        if ends[0] == ends[1]:
            raise Invalid("target", "is the source itself")
        standing = draft.load("writes/load_dependents", uids=draft.uids(ends[:1]))
        same = (
            each
            for each in standing
            if (each.about, each.text, each.details["sources"]) == ("link", request.name, ends)
        )
        draft.reply_ids.append((next(same, None) or add_link(draft, request.name, *ends)).id)

    return commit(call, "link", request, fill)


def add_link(draft: Draft, name: str, source: str, target: str) -> Claim:
    return draft.add_claim("link", text=name, details={"sources": [source, target]})
