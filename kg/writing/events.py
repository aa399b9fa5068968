"""The operation that stores events, verbatim."""

import orjson

from kg import ids, instants
from kg.engine import Call
from kg.errors import Clash, Invalid
from kg.prose.statements import statements_in
from kg.records import present, sealed, to_json
from kg.schemas.ingestion import Ingestion, ingestion_of
from kg.schemas.replies import WriteReply
from kg.schemas.writes import AddEvents, NewEvent, given
from kg.stores.base import Row
from kg.writing import jobs, naming
from kg.writing.commit import commit
from kg.writing.draft import Draft, take_each
from kg.writing.extraction import extract
from kg.writing.sources import Proposal, Source

_SOURCE_CLASSES = {
    **dict.fromkeys(("assistant", "agent", "ai", "model", "system", "developer"), "agent"),
    **dict.fromkeys(("tool", "function", "tool_result", "tool_output", "tool_response", "observation"), "tool"),
    **dict.fromkeys(("web", "browser", "search"), "web"),
}


def add_events(call: Call, request: AddEvents) -> WriteReply:
    """Store messages, tool calls or document chunks exactly as they are, to serve as sources.

    Plain statements in them become claims at once. With a language model, a job reads the rest.
    """
    # Before the lock is taken, since reading a long text takes a while.
    readings = [statements_in(item.text) if request.interpret else [] for item in request.events]

    def fill(draft: Draft) -> None:
        naming.look_up(draft, (ref for item in request.events for ref in item.entities or ()))
        own_ids = {item.id for item in request.events if item.id}
        rows = draft.run("reads/items", uids=draft.uids(own_ids)) if own_ids else []
        taken = {row["node"]["id"]: row["node"] for row in rows}
        new: list[tuple[Row, Row]] = []
        read: list[tuple[Source, list[Proposal]]] = []
        settings, waiting = ingestion_of(draft.head.ingestion), iter(readings)

        def take(item: NewEvent) -> None:
            statements = next(waiting)
            content, details = _content(draft, item, settings)
            draft.reply_ids.append(content["id"])
            if earlier := taken.get(content["id"]):
                _require_same(item, content, earlier)
                return
            taken[content["id"]] = content
            details["mentions"] = [
                naming.resolve(draft, ref, f"entities[{position}]", content["id"])
                for position, ref in enumerate(item.entities or ())
            ]
            new.append((content, details))
            if request.interpret and not settings.leaves_out(item.role, item.text):
                source = Source.of_event(content, details)
                read.append((source, [source.propose(each) for each in statements]))

        take_each("events", request.events, take)
        extract(draft, read)
        if call.engine.pipeline.model:
            jobs.gather(draft, [source for source, _ in read])
        spotted = naming.mentioned_in(draft, [content["text"] for content, _ in new])
        for (content, details), found in zip(new, spotted, strict=True):
            details["mentions"] = list(dict.fromkeys(details["mentions"] + found))
            append_event(draft, content, details)

    return commit(call, "add_events", request, fill)


def append_event(draft: Draft, content: Row, details: Row) -> None:
    draft.event_mentions += [(content["id"], each) for each in details["mentions"]]
    key = f"{draft.space}/{ids.sortable_time(content['occurred_at'])}/{draft.ids.next(ids.EVENT)}"
    draft.events.append(sealed(draft.space, content | {"details": to_json(details)}) | {"key": key})


def _content(draft: Draft, item: NewEvent, settings: Ingestion) -> tuple[Row, Row]:
    if item.id and item.id[0] != ids.EVENT and ids.could_be_ours(item.id, item.id[0]):
        raise Invalid("id", "has the shape of the ids that the service gives to other things; choose another")
    if item.id in (".", ".."):
        raise Invalid("id", "cannot stand in a URL; choose another")
    zone = draft.head.time_zone
    occurred = instants.parse(item.occurred_at, zone, "occurred_at") if item.occurred_at is not None else None
    details = given(item, "tags", "metadata")
    details["source_class"] = item.source_class or _SOURCE_CLASSES.get((item.role or "").lower(), "user")
    if not settings.trusts(details["source_class"], item.author):
        details["untrusted"] = True
    content = given(item, "text", "role", "author", "session") | {
        "id": item.id or draft.ids.next(ids.EVENT),
        "occurred_at": occurred.instant if occurred else draft.at,
        "utc_offset_minutes": occurred.offset_minutes if occurred else instants.offset_minutes(draft.at, zone),
        "change": draft.seq,
        "recorded_from": draft.at,
        "details": to_json(details),
    }
    return present(content), details


def _require_same(item: NewEvent, content: Row, earlier: Row) -> None:
    fields = ["text", "role", "author", "session", *(["occurred_at"] if item.occurred_at else [])]
    now, then = (each | orjson.loads(each["details"]) for each in (content, earlier))
    if differing := [field for field in (*fields, "tags", "metadata") if now.get(field) != then.get(field)]:
        message = (
            f"the event {item.id!r} is already stored with another {differing[0]}; events never change, so use a new id"
        )
        raise Clash(message, code="event_id_taken")
    if "recorded_to" in earlier:
        raise Clash(f"the event {item.id!r} has been retracted; use a new id", code="event_id_taken")
