"""Sessions have no nodes: a start is an entry in the log of what was served, and an end is two memories."""

import secrets
from typing import Any

import numpy as np

from kg import identity, instants, slots
from kg.engine import Call
from kg.pipeline.requests import extract
from kg.reading import items
from kg.reading.snapshot import Snapshot
from kg.reading.versions import memories_in
from kg.recall.context import withheld_among
from kg.recall.index import EVENT, KNOWLEDGE, MEMORY, Mask, SpaceIndex, facet
from kg.schemas.agents import Briefing, EndSession, Session, StartSession
from kg.schemas.ingestion import Extract
from kg.schemas.reads import FindMemories, Paged
from kg.schemas.replies import Page, WriteReply
from kg.schemas.writes import NewMemory
from kg.stores.base import Row
from kg.writing.commit import commit
from kg.writing.statements import memories_taker

SessionPage = Page[Session]
_MOST = {"identity": 1, "handoff": 1, "pinned": 50, "issues": 30, "decisions": 10, "opened": 30, "closed": 30}
_KINDS = {"identity": "identity", "handoff": "handoff", "issues": "issue", "decisions": "decision"}
_ACCOUNTS = ("summary", "handoff")
_MOST_STARTS = 10_000
# Starting a session again under its name gives the same news.
_MOST_REPEATS = 20


def _starts(call: Call, limit: int, key: str | None = None, actor: str | None = None) -> list[Row]:
    call.engine.recall.served.flush()
    asked = {"key": key, "actor": actor or "", "limit": limit, **slots.under(call.space)}
    return [row["node"] for row in call.engine.store.read("served/session_starts", **asked)]


def _last_look(call: Call, snapshot: Snapshot, request: StartSession) -> tuple[int, int] | None:
    if request.since is not None:
        since = snapshot.instant(request.since, "since", 0)
        return since, snapshot.clamp(since)
    starts = _starts(call, _MOST_REPEATS, call.caller.key_id, request.actor)
    starts = [each for each in starts if request.session is None or each.get("session") != request.session]
    return next(((each["valid_at"], min(each["known_at"], snapshot.known_at)) for each in starts), None)


def _masks(index: SpaceIndex, now: tuple[int, int], then: tuple[int, int] | None) -> dict[str, Mask]:
    types = index.entries["type"]
    beliefs = np.isin(types, (MEMORY, KNOWLEDGE)) & ~index.having(facet("untrusted", "True"))
    holds = beliefs & index.holding(*now)
    masks = {name: holds & (types == MEMORY) & index.having(facet("kind", kind)) for name, kind in _KINDS.items()}
    news = beliefs & ~index.having(facet("kind", "handoff"))
    opened, closed = index.difference(news & index.holding(*(then or now)), news & holds)
    return masks | {"pinned": holds & index.having(facet("pinned", "True")), "opened": opened, "closed": closed}


def start_session(call: Call, request: StartSession) -> Briefing:
    """Get the last handoff, what is pinned, open issues, recent decisions, and what changed since the last session."""
    snapshot = Snapshot(call, request)
    then, index = _last_look(call, snapshot, request), call.engine.recall.index(snapshot.head)
    with index.lock:
        masks = _masks(index, (snapshot.valid_at, snapshot.known_at), then)
        chosen = {
            name: index.latest(mask, _MOST[name], "recorded_from" if name in ("opened", "closed") else "valid_from")
            for name, mask in masks.items()
        }
    found: dict[str, Any] = items.fetch_in(snapshot, list({each for some in chosen.values() for each in some}))
    if then and chosen["closed"]:
        found |= items.fetch(snapshot.run, call.space, snapshot.directory.as_known(then[1]), then[0], chosen["closed"])
    withheld = withheld_among(snapshot, found)
    lists = {name: [found[each] for each in some if each not in withheld] for name, some in chosen.items()}
    lists["identity"] = identity.standing(snapshot) or lists["identity"]
    if request.topic:
        lists["handoff"] = memories_in(snapshot, FindMemories(topic=request.topic, kind="handoff")).items
    session = request.session or f"{instants.iso(call.engine.clock())[:10]}-{secrets.token_hex(3)}"
    served = list(dict.fromkeys(item.id for some in lists.values() for item in some))
    single = {name: next(iter(lists.pop(name)), None) for name in ("identity", "handoff")}
    return Briefing(
        served_id=call.engine.recall.served.note(call, snapshot, request.actor, served, session=session),
        session=session,
        since=instants.to_datetime(then[0]) if then else None,
        more={name: rest for name in lists if (rest := int(masks[name].sum()) - _MOST[name]) > 0},
        **single,
        **lists,
        **snapshot.times(),
    )


def end_session(call: Call, request: EndSession) -> WriteReply:
    """Store a summary and a handoff, and have the session's waiting events read now."""
    topics = {"summary": None, "handoff": request.topic or "handoff"}
    memories = [
        NewMemory(text=text, kind=kind, topic=topics[kind], metadata={"session": request.session})
        for kind in _ACCOUNTS
        if (text := getattr(request, kind))
    ]
    # An account of what happened is no statement of what holds, so it closes nothing.
    reply = commit(call, "end_session", request, memories_taker(memories, interpret=False))
    if not request.dry_run:
        reply.jobs += [job.id for job in extract(call, Extract(session=request.session)).items]
    return reply


def find_sessions(call: Call, request: Paged) -> SessionPage:
    """List sessions, the latest first: those that were started or ended, and those that events name."""
    snapshot = Snapshot(call, request)
    index, seen = call.engine.recall.index(snapshot.head), dict[str, Row]()

    def note(name: str, first: int, last: int, **more: Any) -> None:
        known = seen.get(name, {"started_at": first, "last_at": last})
        seen[name] = (
            known | more | {"started_at": min(known["started_at"], first), "last_at": max(known["last_at"], last)}
        )

    for start in _starts(call, _MOST_STARTS):
        if "session" in start and start["served_at"] <= snapshot.valid_at and start["known_at"] <= snapshot.known_at:
            note(start["session"], start["served_at"], start["served_at"], actor=start.get("actor"))
    with index.lock:
        entries = index.entries
        begun = index.standing(snapshot.known_at) & (entries["valid_from"] <= snapshot.valid_at)
        turns = np.flatnonzero(begun & (entries["type"] == EVENT) & (entries["session"] >= 0))
        turns = turns[np.lexsort((entries["valid_from"][turns], entries["session"][turns]))]
        times = entries["valid_from"][turns].tolist()
        for number, first, count in zip(
            *(each.tolist() for each in np.unique(entries["session"][turns], True, False, True)), strict=True
        ):
            note(index.sessions.names[number], times[first], times[first + count - 1], events=count)
        for entry, (name, kind) in index.accounts.items():
            if begun[entry]:
                at = int(entries["valid_from"][entry])
                note(name, at, at, **{kind: index.ids[entry]})
    start_at = snapshot.number_in_cursor(snapshot.position, 2**53)
    ordered = sorted(seen, key=lambda name: (-seen[name]["last_at"], name))
    names, cursor = snapshot.page(((str(n), name) for n, name in enumerate(ordered, 1) if n > start_at), request.limit)
    found = items.fetch_in(snapshot, [seen[name][kind] for name in names for kind in _ACCOUNTS if kind in seen[name]])
    sessions = []
    for name in names:
        fields = seen[name] | {kind: found.get(seen[name].get(kind, "")) for kind in _ACCOUNTS}
        sessions.append(
            Session(
                session=name,
                **fields | {each: instants.to_datetime(fields[each]) for each in ("started_at", "last_at")},
            )
        )
    return SessionPage(items=sessions, next=cursor, **snapshot.times())
