"""The operations that end or correct an item given by its id."""

from kg import ids, instants, redaction
from kg.engine import Call
from kg.errors import Clash, Invalid
from kg.records import Claim, Version, to_json
from kg.schemas.replies import Redaction, WriteReply
from kg.schemas.writes import Correct, End
from kg.stores.base import Row
from kg.writing import naming
from kg.writing.closing import first_to_start, restate, stop
from kg.writing.commit import commit
from kg.writing.draft import Draft, take_each
from kg.writing.linking import add_link
from kg.writing.references import References
from kg.writing.review import reject_claims
from kg.writing.statements import link_mentions, read_facts

_CARRIED_OVER = ("kind", "tags", "importance", "metadata", "pinned")
_OF_THE_HELD_ALONE = ("held", "confidence", "premises", "copy_of")


def end(call: Call, request: End) -> WriteReply:
    """Say that memories or knowledge stopped being true."""

    def fill(draft: Draft) -> None:
        references = References(draft, request.ids)
        references.require(request.ids, "ids")
        instant, label = draft.at, None
        if request.valid_to is not None:
            instant, label, _ = instants.parse(request.valid_to, draft.head.time_zone, "valid_to")

        def take(item_id: str) -> None:
            claims = references.assertions(item_id, "")
            start = (references.versions.get(item_id) or first_to_start(claims)).valid_from or 0
            if instant <= start:
                raise Invalid(
                    "", f"starts at {instants.iso(start)}, so it cannot end by then; retract it if it never held"
                )
            draft.reply_ids.append(stop(draft, claims, instant, label, {})[0].id)

        take_each("ids", request.ids, take)

    return commit(call, "end", request, fill)


def correct(call: Call, request: Correct) -> WriteReply:
    """Say "this one is wrong, it was X": void a version's value over its period, and put X there."""
    redacted: list[Redaction] = []

    def fill(draft: Draft) -> None:
        references = References(draft, [request.id, *(request.sources or ())])
        references.require([request.id], "id")
        item = references.versions.get(request.id) or draft.claims.get(request.id)
        redacted.extend(redaction.redact_correction(request, item.predicate if item else None))
        if (held := draft.claims.get(request.id)) and held.status == "held":
            call.caller.require("reviewer")
            _correct_held(draft, held, request)
            return
        wrong = first_to_start(references.assertions(request.id, "id"))
        version = _standing_version(draft, references, request.id)
        marks = version.marks[-1]
        period: Row = {"valid_from": version.valid_from, "valid_to": version.valid_to}
        labels = {key: marks.get(key) for key in ("from_label", "to_label")}
        void = restate(draft, wrong, labels | {"cause": "correction"}, mode="void", target=wrong.id, **period)
        details = labels | {key: marks.get(key) for key in _CARRIED_OVER} | references.sources(request.sources)
        details["supersedes"] = [wrong.id]

        if version.type == "memory":
            if request.text is None or request.object is not None or request.value is not None:
                raise Invalid("text", "a memory is corrected with `text` alone")
            details["entities"] = wrong.details.get("entities")
            right = restate(draft, wrong, details, mode="correct", text=request.text, **period)
            right.details.pop("restates", None)
            _carry_over(draft, references.claims(request.id), right)
        else:
            claim_id = draft.ids.next(ids.CLAIM)
            # A claim is corrected as it was said, and a version as it is shown.
            as_said = request.id not in references.versions
            turned = not as_said and wrong.object and draft.meaning(wrong.predicate or "").inverse
            right = restate(
                draft,
                wrong,
                details,
                claim_id=claim_id,
                mode="correct",
                subject=wrong.object if turned else wrong.subject,
                predicate=wrong.predicate if as_said else version.predicate,
                **_said_instead(draft, request, claim_id),
                **period,
            )
        # The void rests on the correction, so that retracting that brings the old value back.
        void.details["sources"] = [right.id]
        draft.reply_ids = [right.id, void.id]

    return commit(call, "correct", request, fill).model_copy(update={"redacted": redacted})


def _said_instead(draft: Draft, request: Correct, claim_id: str) -> Row:
    if (request.object is None) == (request.value is None):
        raise Invalid("object", "give `object` for an entity or `value` for a literal")
    return {
        "object": request.object and naming.resolve(draft, request.object, "object", claim_id),
        "value": None if request.value is None else to_json(request.value),
        "text": request.text,
    }


def _carry_over(draft: Draft, wrong: list[Claim], right: Claim) -> None:
    """The right text is read for facts, as the wrong one was, and takes its links."""
    read_facts(draft, [right])
    link_mentions(draft)
    old = {claim.id for claim in wrong}
    for each in draft.load("writes/load_dependents", uids=draft.uids(old)):
        if each.about == "link":
            add_link(draft, each.text or "", *(right.id if end in old else end for end in each.details["sources"]))


def _correct_held(draft: Draft, held: Claim, request: Correct) -> None:
    """Reject it, and record in its place what its source should have been read as."""
    if held.about != "knowledge":
        raise Invalid("id", "is a held memory; approve or reject it")
    claim_id = draft.ids.next(ids.CLAIM)
    details = {key: value for key, value in held.details.items() if key not in _OF_THE_HELD_ALONE}
    said = _said_instead(draft, request, claim_id)
    period = {"mode": held.mode, "valid_from": held.valid_from, "valid_to": held.valid_to}
    restate(draft, held, details | {"cause": "review"}, claim_id=claim_id, **said, **period)
    reject_claims(draft, [held])
    draft.reply_ids, draft.cause = [claim_id], "reviewer"


def _standing_version(draft: Draft, references: References, item_id: str) -> Version:
    if version := references.versions.get(item_id):
        if version.recorded_to is not None:
            raise Clash(
                f"the version {item_id} has been replaced; read it again and correct what stands", code="replaced"
            )
        return version
    versions = draft.versions(draft.claims[item_id].version_ids)
    if len(versions) != 1:
        listed = "".join(f"; {version.id}" for version in versions[:20])
        raise Invalid("id", f"this claim supports {len(versions)} versions, so give the id of the wrong one{listed}")
    return versions[0]
