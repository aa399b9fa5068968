"""Lists of entities, events, predicates, conflicts and changes, and an entity's profile."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from kg import instants, slots
from kg.engine import Call
from kg.reading import present, versions
from kg.reading.snapshot import Snapshot, scan
from kg.records import Claim, Entity
from kg.schemas import reads, replies
from kg.stores.base import Row

EntityPage = replies.Page[replies.Entity]
EventPage = replies.Page[replies.Event]
PredicatePage = replies.Page[replies.Predicate]
ConflictPage = replies.Page[replies.Conflict]
ClaimPage = replies.Page[replies.Claim]


def nodes_in_order(
    snapshot: Snapshot, query: str, key: str, limit: int, first: str = "", **more: Any
) -> Iterator[tuple[str, Row]]:
    """The space's nodes from the cursor on, in order of a key."""
    bounds = slots.under(snapshot.space)
    parameters = {"before": bounds["before"], "known_at": snapshot.known_at, **more}
    start = max(bounds["after"], first, snapshot.position)
    for row in scan(
        lambda after, count: snapshot.run(query, after=after, limit=count, **parameters), key, start, limit
    ):
        yield row["node"][key], row["node"]


def find_entities(call: Call, request: reads.FindEntities) -> EntityPage:
    """List the entities that existed at `valid_at`. One that is merged into another is left out."""
    snapshot = Snapshot(call, request)
    directory, known_at = snapshot.directory, snapshot.known_at
    found: Iterable[tuple[str, Entity]]
    if request.name is None:
        found = (
            (uid, Entity.from_row(node))
            for uid, node in nodes_in_order(snapshot, "reads/entities", "uid", request.limit)
        )
    else:
        namesakes = map(directory.root, directory.named(request.name))
        found = ((entity.id, entity) for entity in namesakes if entity.id > snapshot.position)
    entities, cursor = snapshot.page(
        (
            (position, entity)
            for position, entity in found
            if entity.root_id(known_at) == entity.id
            and entity.exists(snapshot.valid_at, known_at)
            and request.kind in (None, entity.state(known_at).get("kind"))
        ),
        request.limit,
    )
    items = [present.entity(entity, directory, snapshot.valid_at) for entity in entities]
    return EntityPage(items=items, next=cursor, **snapshot.times())


def _events_in(snapshot: Snapshot, request: reads.FindEvents) -> EventPage:
    snapshot.list_name = type(request).__name__
    query, uids = "reads/events", None
    if request.entity is not None:
        entity = snapshot.entity(request.entity, "entity")
        query, uids = "reads/events_mentioning", snapshot.uids(entity.member_ids(snapshot.known_at) if entity else [])
    found = nodes_in_order(
        snapshot, query, "key", request.limit, uids=uids, session=request.session, valid_at=snapshot.valid_at
    )
    nodes, cursor = snapshot.page(found, request.limit)
    return EventPage(items=[present.event(node, snapshot.known_at) for node in nodes], next=cursor, **snapshot.times())


def find_events(call: Call, request: reads.FindEvents) -> EventPage:
    """List the events that had occurred by `valid_at`, oldest first."""
    return _events_in(Snapshot(call, request), request)


def find_predicates(call: Call, request: reads.Paged) -> PredicatePage:
    """List the predicates that the space has used or declared."""
    snapshot = Snapshot(call, request)
    found = (
        (name, replies.Predicate(recorded_from=instants.to_datetime(entry[0]), **asdict(entry[1])))
        for name in snapshot.declarations.names()
        if name > snapshot.position and (entry := snapshot.declarations.recorded(name, snapshot.known_at))
    )
    items, cursor = snapshot.page(found, request.limit)
    return PredicatePage(items=items, next=cursor, **snapshot.times())


def find_conflicts(call: Call, request: reads.FindConflicts) -> ConflictPage:
    """List conflicts, each with the call that settles it."""
    snapshot = Snapshot(call, request)
    statuses = ["open", "settled"] if request.status == "all" else [request.status]
    nodes, cursor = snapshot.page(
        nodes_in_order(snapshot, "reads/conflicts", "uid", request.limit, statuses=statuses), request.limit
    )
    snapshot.directory.load(node.get("subject") for node in nodes)
    items = [present.conflict(node, snapshot.directory) for node in nodes]
    return ConflictPage(items=items, next=cursor, **snapshot.times())


def find_held(call: Call, request: reads.Paged) -> ClaimPage:
    """List the claims that wait for review, oldest first."""
    snapshot = Snapshot(call, request)
    nodes, cursor = snapshot.page(nodes_in_order(snapshot, "reads/held", "held_key", request.limit), request.limit)
    snapshot.directory.load(node.get(end) for node in nodes for end in ("subject", "object"))
    items = [present.claim(Claim.from_row(node), snapshot.directory) for node in nodes]
    return ClaimPage(items=items, next=cursor, **snapshot.times())


def get_profile(call: Call, request: reads.GetProfile) -> replies.Profile:
    """Get an entity with its facts, and the knowledge, memories and events that mention it."""
    snapshot = Snapshot(call, request)
    entity, limit = snapshot.known_entity(request.entity, "entity"), request.limit
    pages: dict[str, replies.Page[Any]] = {
        "facts": versions.knowledge_in(snapshot, reads.FindKnowledge(subject=entity.id, limit=limit)),
        "references": versions.knowledge_in(snapshot, reads.FindKnowledge(object=entity.id, limit=limit)),
        "memories": versions.memories_in(snapshot, reads.FindMemories(entity=entity.id, limit=limit)),
        "events": _events_in(snapshot, reads.FindEvents(entity=entity.id, limit=limit)),
    }
    lists: dict[str, Any] = {name: {"items": page.items, "next": page.next} for name, page in pages.items()}
    return replies.Profile(
        entity=present.entity(entity, snapshot.directory, snapshot.valid_at), **lists, **snapshot.times()
    )
