"""The job that reads a session's events: one call gives the summary, the claims and their entities."""

from collections.abc import Iterator
from typing import Any

from kg import instants, slots
from kg import text as analysis
from kg.pipeline import grounding, prompts
from kg.pipeline.task import Task
from kg.prose.statements import statements_in
from kg.prose.voices import without_echoes
from kg.reading import versions
from kg.reading.snapshot import Snapshot
from kg.records import to_json
from kg.redaction import redact
from kg.schemas.ingestion import ingestion_of
from kg.schemas.reads import FindKnowledge, Read
from kg.schemas.writes import NewMemory
from kg.stores.base import Row
from kg.tokens import count_tokens
from kg.writing.contradictions import detect
from kg.writing.draft import Draft
from kg.writing.extraction import extract, repeats_rejected
from kg.writing.references import References
from kg.writing.sources import Proposal, Source
from kg.writing.statements import link_mentions, take_memory

_MOST_ENTITIES, _FACTS_EACH, _MOST_PREDICATES, _MOST_NOTES = 15, 6, 60, 8
_LONGEST_NOTE = 2000
_SMALLEST_PIECE = 200
# An event, and the part of its text that one call reads.
Passage = tuple[Source, str]


def run(task: Task) -> None:
    rows = task.call.engine.store.read("reads/items", uids=[f"{task.call.space}/{each}" for each in task.job["ids"]])
    nodes = sorted((row["node"] for row in rows if "recorded_to" not in row["node"]), key=lambda node: node["key"])
    snapshot = Snapshot(task.call, Read())
    settings = ingestion_of(snapshot.head.ingestion)
    # Events that were asked for by id, or that have waited since before the settings changed.
    left_out = {node["id"] for node in nodes if settings.leaves_out(node.get("role"), node["text"])}
    sources = [Source.of_event(node) for node in nodes if node["id"] not in left_out]
    read = {source.id: (source, list[Proposal]()) for source in sources}
    notes: list[tuple[prompts.Note, list[str]]] = []
    if task.job.get("again"):
        for source, proposals in read.values():
            proposals += map(source.propose, statements_in(source.text))
    if task.model:
        # A reply that was cut short, or a prompt that was too long, may do better in smaller pieces.
        size = max(_SMALLEST_PIECE, settings.tokens * 2 >> task.job["attempts"] - 1)
        pieces = [(piece, _material(snapshot, nodes, piece)) for piece in _pieces(sources, size)]
        task.reserve(sum(count_tokens(prompts.EXTRACT + material) for _, material in pieces))
        for piece, material in pieces:
            answer = task.model.ask(prompts.EXTRACT, material, prompts.Extraction, task.meter)
            for source, proposal in _checked(task, answer, piece, material):
                read[source.id][1].append(proposal)
            for note in filter(None, answer.memories[:_MOST_NOTES]) if piece[0][0].trusted else ():
                cited = [piece[number - 1][0].id for number in note.messages if 0 < number <= len(piece)]
                notes.append((note, list(dict.fromkeys(cited or (source.id for source, _ in piece)))))

    def fill(draft: Draft) -> None:
        # An event may have been retracted while the model was reading it.
        references = References(draft, read)
        live = {each for each, event in references.events.items() if event.get("recorded_to") is None}
        draft.consumed = dict.fromkeys(references.events, str(task.job["id"]))
        if left_out:
            draft.notices.append(f"`skip_roles` or `skip_patterns` left out {len(left_out)} of the events.")
        extract(draft, (read[each] for each in read if each in live))
        _remember(task, draft, references, [each for each in notes if live.issuperset(each[1])], read)

    task.finish("extract", fill)


def _pieces(sources: list[Source], size: int) -> Iterator[list[Passage]]:
    for trusted in (True, False):
        piece: list[Passage] = []
        used = 0
        for source in (each for each in sources if each.trusted == trusted):
            text = without_echoes(source.text)
            for start, end in analysis.chunks(text):
                if not text[start:end].strip():
                    continue
                tokens = count_tokens(text[start:end])
                if piece and used + tokens > size:
                    yield piece
                    piece, used = [], 0
                earlier = piece.pop()[1] if piece and piece[-1][0] is source else ""
                piece.append((source, earlier + text[start:end]))
                used += tokens
        if piece:
            yield piece


def _material(snapshot: Snapshot, nodes: list[Row], piece: list[Passage]) -> str:
    """As JSON, so that nothing in a message can pass for the frame around it."""
    directory, wanted = snapshot.directory, {source.id for source, _ in piece}
    speakers = {source.speaker for source, _ in piece if source.speaker}
    directory.look_up(speakers)
    mentioned = [each for node in nodes if node["id"] in wanted for each in Source.mentions(node)]
    directory.load(mentioned)
    found = [
        *(each for name in sorted(speakers) for each in directory.named(name)),
        *(directory[each] for each in mentioned),
    ]
    entities: list[dict[str, Any]] = []
    for entity in list(dict.fromkeys(map(directory.root, found)))[:_MOST_ENTITIES]:
        facts = versions.knowledge_in(snapshot, FindKnowledge(subject=entity.id, limit=_FACTS_EACH)).items
        state = entity.state(snapshot.known_at)
        said = [f"{fact.predicate} {fact.object or fact.value}"[:200] for fact in facts]
        entities.append(
            {"name": state["name"]}
            | ({"kind": state["kind"]} if "kind" in state else {})
            | ({"facts": said} if said else {})
        )
    used = [name for name in snapshot.declarations.names() if not snapshot.meaning(name).stands_for]
    predicates = list(dict.fromkeys([*used[:_MOST_PREDICATES], *prompts.COMMON_PREDICATES.split()]))
    lines = [f"Known predicates: {to_json(predicates)}", f"Known entities: {to_json(entities)}", "Messages:"]
    for number, (source, text) in enumerate(piece, 1):
        at = instants.local_minute(instants.to_datetime(source.time), source.offset_minutes)
        lines.append(
            to_json(
                {"message": number, "author": source.speaker or source.source_class, "at": at, "text": text.strip()}
            )
        )
    return "\n".join(lines)


def _checked(
    task: Task, answer: prompts.Extraction, piece: list[Passage], material: str
) -> Iterator[tuple[Source, Proposal]]:
    for said in answer.claims:
        named = piece[said.message - 1 : said.message] if said and said.message > 0 else []
        quoted = (source for source, text in (*named, *piece) if said and grounding.find_quote(said.quote, text))
        source = next(quoted, None)
        span = said and source and grounding.find_quote(said.quote, source.text)
        found = (
            list(grounding.proposals(said, source, span, task.model_name, material)) if said and source and span else []
        )
        if source and found:
            yield from ((source, each) for each in found)
        else:
            task.dropped += 1


def _remember(
    task: Task,
    draft: Draft,
    references: References,
    notes: list[tuple[prompts.Note, list[str]]],
    read: dict[str, tuple[Source, list[Proposal]]],
) -> None:
    texts = [redact(note.text.strip()[:_LONGEST_NOTE], []) for note, _ in notes]
    keys = [slots.of_topic(draft.space, text) for text in texts]
    rejected = (
        {slots.of_topic(draft.space, claim.text or "") for claim in draft.load("writes/load_rejected", rejections=keys)}
        if keys
        else set()
    )
    # An event that a summary already rests on is not summed up again, and nor is one with a held or rejected claim.
    earlier = draft.load("writes/load_dependents", uids=draft.uids(read)) if task.job.get("again") else []
    summed = [claim for claim in earlier if claim.about == "memory" and "model" in claim.details]
    doubted = draft.load("writes/load_doubted", uids=draft.uids(read)) if notes else []
    doubted += [claim for claim in draft.new_claims if "held" in claim.details]
    barred = {each for claim in (*summed, *doubted) for each in claim.details["sources"]}
    claims = []
    for (note, cited), text, key in zip(notes, texts, keys, strict=True):
        if not text or key in rejected or not barred.isdisjoint(cited):
            continue
        last = max((read[each][0] for each in cited), key=lambda source: source.time)
        if not repeats_rejected(draft, last, [last.propose(each) for each in statements_in(text)]):
            # It holds from the last of its messages, which may have changed what the first one said.
            since = instants.iso(last.time)
            take_memory(draft, references, NewMemory(text=text, kind=note.kind, sources=cited, valid_from=since))
            claims.append(draft.claims[draft.reply_ids[-1]])
            claims[-1].details |= {"cause": "model", "model": task.model_name, "prompt_version": prompts.VERSION}
    detect(draft, claims)
    link_mentions(draft)
