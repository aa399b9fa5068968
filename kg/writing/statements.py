"""The operations that add knowledge and memories."""

from collections.abc import Callable

from kg import ids, modes
from kg.engine import Call
from kg.errors import Invalid
from kg.prose.statements import Statement, statements_in
from kg.records import Claim, to_json
from kg.schemas.ingestion import ingestion_of
from kg.schemas.replies import WriteReply
from kg.schemas.writes import AddKnowledge, AddMemories, Declare, NewKnowledge, NewMemory, given
from kg.stores.base import Row
from kg.writing import naming
from kg.writing.closing import first_to_start, supersede
from kg.writing.commit import commit
from kg.writing.contradictions import detect
from kg.writing.draft import Draft, take_each
from kg.writing.extraction import extract
from kg.writing.predicates import declare, use_predicate
from kg.writing.references import References, valid_period
from kg.writing.sources import Proposal, Source

_ATTRIBUTES = ("kind", "tags", "confidence", "importance", "metadata", "pinned", "source_class")


def add_knowledge(call: Call, request: AddKnowledge) -> WriteReply:
    """Record claims about the world, all or none. A contradiction closes the old period and deletes nothing."""
    return commit(call, "add_knowledge", request, lambda draft: take_claims(draft, request.claims))


def take_claims(draft: Draft, claims: list[NewKnowledge]) -> None:
    naming.look_up(draft, (ref for item in claims for ref in (item.subject, item.object)))
    references = References(draft, (each for item in claims for each in _linked(item)))
    inline: dict[str, str] = {}
    # Declarations come first, so that they apply to the whole request.
    for item in claims:
        if item.cardinality and item.predicate not in inline:
            inline[item.predicate] = item.cardinality
            declare(draft, item.predicate, item.cardinality)

    def take(item: NewKnowledge) -> None:
        if item.cardinality and item.cardinality != inline[item.predicate]:
            raise Invalid("cardinality", f"an earlier claim of this request gives {inline[item.predicate]!r}")
        _take_knowledge(draft, references, item)

    take_each("claims", claims, take)


def _take_knowledge(draft: Draft, references: References, item: NewKnowledge) -> None:
    modes.check_value(item)
    meaning = use_predicate(draft, item.predicate)
    if item.object is None and item.value is None and meaning.inverse:
        raise Invalid("object", f"is required, since {meaning.name} is {meaning.stands_for} turned round")
    details, start, end, superseded = _shared(draft, references, item)
    if item.origin:
        details["origin"] = item.origin.model_dump()
    claim_id = draft.ids.next(ids.CLAIM)
    claim = draft.add_claim(
        "knowledge",
        claim_id,
        mode=item.mode,
        subject=naming.resolve(draft, item.subject, "subject", claim_id),
        predicate=item.predicate,
        object=item.object and naming.resolve(draft, item.object, "object", claim_id),
        value=None if item.value is None else to_json(item.value),
        text=item.text,
        valid_from=start,
        valid_to=end,
        details=details,
    )
    _finish(draft, claim, superseded)


def add_memories(call: Call, request: AddMemories) -> WriteReply:
    """Record pieces of prose, all or none. One that plainly contradicts a current memory closes it."""
    return commit(call, "add_memories", request, memories_taker(request.memories, request.interpret))


def memories_taker(memories: list[NewMemory], interpret: bool) -> Callable[[Draft], None]:
    """The texts are read now, before the lock is taken."""
    readings = [statements_in(item.text) if item.text and interpret else [] for item in memories]

    def fill(draft: Draft) -> None:
        naming.look_up(draft, (ref for item in memories for ref in item.entities or ()))
        references = References(draft, (each for item in memories for each in _linked(item)))
        take_each("memories", memories, lambda item: take_memory(draft, references, item))
        if interpret:
            claims = [draft.claims[each] for each in draft.reply_ids]
            detect(draft, [claim for claim in claims if claim.live])
            # One that a later memory of this request has replaced never held.
            voided = {claim.target for claim in draft.new_claims if claim.mode == "void"}
            read = zip(claims, readings, strict=True)
            extract(
                draft,
                (_read(draft, claim, said) for claim, said in read if said and claim.live and claim.id not in voided),
            )
        link_mentions(draft)

    return fill


def _read(draft: Draft, claim: Claim, said: list[Statement]) -> tuple[Source, list[Proposal]]:
    source = Source.of_memory(claim, draft.head)
    return source, [source.propose(each) for each in said] if claim.mode == "observe" else []


def read_facts(draft: Draft, memories: list[Claim]) -> None:
    """From new wordings of what was there."""
    sources = [Source.of_memory(each, draft.head) for each in memories]
    extract(draft, [(source, [source.propose(each) for each in statements_in(source.text)]) for source in sources])


def take_memory(draft: Draft, references: References, item: NewMemory) -> None:
    if item.text is None and item.mode in ("observe", "correct"):
        raise Invalid("text", "is required")
    if item.topic is None and item.mode != "observe":
        raise Invalid(
            "topic", f"is required in mode {item.mode}; to close a memory by id, use POST /endings or /corrections"
        )
    details, start, end, superseded = _shared(draft, references, item)
    details |= given(item, "topic", "author")
    if not item.author and len(authors := references.authors(item.sources)) == 1:
        details["author"] = authors.pop()
    if not ingestion_of(draft.head.ingestion).trusts(details.get("source_class", "agent"), details.get("author")):
        details["untrusted"] = True
        if superseded:
            raise Invalid("supersedes", "an untrusted source closes nothing; leave this out, and the two are compared")
        if item.topic:
            details["held"] = "It would take over a topic, and comes from a source that the space does not trust."
    claim_id = draft.ids.next(ids.CLAIM)
    if item.entities:
        details["entities"] = [
            naming.resolve(draft, ref, f"entities[{position}]", claim_id) for position, ref in enumerate(item.entities)
        ]
    claim = draft.add_claim(
        "memory", claim_id, mode=item.mode, text=item.text, valid_from=start, valid_to=end, details=details
    )
    _finish(draft, claim, superseded)


def link_mentions(draft: Draft) -> None:
    claims = [claim for claim in draft.new_claims if claim.about == "memory" and claim.asserts]
    for claim, found in zip(claims, naming.mentioned_in(draft, [claim.text or "" for claim in claims]), strict=True):
        if mentions := list(dict.fromkeys([*claim.details.get("entities", ()), *found])):
            claim.details["mentions"] = mentions


def _linked(item: NewKnowledge | NewMemory) -> list[str]:
    return (item.sources or []) + (item.supersedes or [])


def _shared(
    draft: Draft, references: References, item: NewKnowledge | NewMemory
) -> tuple[Row, int | None, int | None, list[list[Claim]]]:
    details = given(item, *_ATTRIBUTES) | references.sources(item.sources)
    start, end = valid_period(draft, item, details, details.get("source_time", draft.at))
    if not item.supersedes:
        return details, start, end, []
    if item.mode in ("end", "void"):
        raise Invalid("supersedes", f"has no meaning in mode {item.mode}")
    found = (references.assertions(each, "supersedes") for each in item.supersedes)
    superseded = {first_to_start(claims).id: claims for claims in found}
    return details | {"supersedes": list(superseded)}, start, end, list(superseded.values())


def _finish(draft: Draft, claim: Claim, superseded: list[list[Claim]]) -> None:
    draft.reply_ids.append(claim.id)
    for old in superseded:
        supersede(draft, old, claim)


def declare_predicate(call: Call, request: Declare) -> WriteReply:
    """Say whether a subject has one value of this predicate at a time, or many. Earlier beliefs stay readable."""
    return commit(call, "declare_predicate", request, lambda draft: declare(draft, request.name, request.cardinality))
