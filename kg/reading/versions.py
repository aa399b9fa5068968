"""Finds versions of knowledge and of memories: as of a point, along valid time, or on both axes."""

import heapq
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from kg import ids, instants, slots
from kg.engine import Call
from kg.errors import Invalid
from kg.reading import present
from kg.reading.snapshot import LARGEST_FETCH, Snapshot, scan
from kg.records import Version, to_json
from kg.schemas import replies
from kg.schemas.reads import Diff, FindKnowledge, FindMemories, FindVersions
from kg.schemas.writes import KnowledgeKind
from kg.stores.base import Row

P = TypeVar("P", bound=replies.Page[Any])
# See the properties of `Version`. Only `key` is indexed.
Order = Literal["key", "fact_key", "position"]
Found = Iterator[tuple[str, Version]]
_LABELS = {"knowledge": "Knowledge", "memories": "Memory"}


class Search(NamedTuple):
    snapshot: Snapshot
    window: Row
    limit: int
    after: str
    order: Order = "position"
    changed_only: bool = False
    mark: str | None = None

    def _wanted(self) -> Row:
        """The parameters of `cypher/parts/wanted.cypher`."""
        return self.window | {"changed_only": self.changed_only, "mark": self.mark}

    def versions(self, query: str, order: Order, first: str = "", /, **parameters: Any) -> Found:
        parameters |= self._wanted() | {"order": order}
        for row in scan(
            lambda after, count: self.snapshot.run(query, after=after, limit=count, **parameters),
            order,
            max(first, self.after),
            self.limit,
        ):
            yield row["node"][order], present.version_in(row, self.snapshot.directory)

    def in_range(self, plural: str, prefix: str, sort: bool = False) -> Found:
        """Straight from the index where its order will do."""
        after, before = slots.under(prefix).values()
        if self.order == "fact_key":
            return self._by_fact(plural, after, before)
        if sort:
            return self.versions(f"reads/{plural}_in_range_sorted", self.order, first=after, before=before)
        return self.versions(f"reads/{plural}_in_range", "key", after, before=before)

    def _by_fact(self, plural: str, after: str, before: str) -> Found:
        """The index has the groups in this order too, so only a few of them at a time need sorting."""
        after, count = max(after, slots.group_of(self.after)), self.limit + 1
        query = f"reads/next_keys:{_LABELS[plural]}"
        while keys := self.snapshot.run(query, after=after, before=before, limit=count, **self._wanted()):
            stop = slots.under(slots.group_of(keys[-1]["key"]))["before"]
            yield from self.versions(f"reads/{plural}_in_range_sorted", "fact_key", first=after, before=stop)
            after, count = stop, min(4 * count, LARGEST_FETCH)

    def only_value(self, prefix: str) -> Found:
        """At a point in time, in a slot of one value: it is the last to have begun, if that has not ended."""
        valid_at, known_at = self.snapshot.valid_at, self.snapshot.known_at
        bounds = {"after": max(f"{prefix}/", self.after), "before": f"{prefix}/{ids.sortable_time(valid_at + 1)}"}
        for row in self.snapshot.run("reads/knowledge_last_begun", known_at=known_at, **bounds):
            version = present.version_in(row, self.snapshot.directory)
            if version.holds(valid_at, known_at):
                yield version.key, version

    def members(self, name: str | None, field: str) -> list[str] | None:
        """The entity and those merged into it, whose replaced versions still point at them."""
        if name is None:
            return None
        entity = self.snapshot.entity(name, field)
        return entity.member_ids(self.snapshot.known_at) if entity else []


def knowledge(search: Search, request: FindKnowledge) -> Found:
    if request.kind not in (None, *get_args(KnowledgeKind)) and not isinstance(request, Diff):
        raise Invalid("kind", f"for knowledge, use one of {', '.join(get_args(KnowledgeKind))}")
    snapshot = search.snapshot
    snapshot.directory.look_up(filter(None, (request.subject, request.object)))
    subjects, objects = search.members(request.subject, "subject"), search.members(request.object, "object")
    if request.predicate is None:
        return _statements(search, subjects, None, objects)
    meaning = snapshot.meaning(request.predicate)
    if not meaning.inverse:
        predicate = meaning.stands_for or meaning.name
        if subjects and len(subjects) == 1 and objects is None:
            # One range of the index, in order of start, so a hub's other edges are not visited.
            prefix = f"{slots.of_predicate(snapshot.space, predicate)}/{subjects[0]}"
            at_a_point = search.window == snapshot.point() and not search.changed_only
            if at_a_point and snapshot.meaning(predicate).cardinality == "one":
                return search.only_value(prefix)
            return search.in_range("knowledge", prefix)
        return _statements(search, subjects, predicate, objects)
    # A statement with a literal value cannot be turned round, and stays under the inverse name.
    return heapq.merge(
        _statements(search, objects, meaning.stands_for, subjects),
        _statements(search, subjects, meaning.name, objects),
        key=lambda found: found[0],
    )


def _statements(search: Search, subjects: list[str] | None, predicate: str | None, objects: list[str] | None) -> Found:
    snapshot = search.snapshot
    if subjects is not None:
        uids = snapshot.uids(subjects)
        return search.versions(
            "reads/knowledge_by_subject", search.order, uids=uids, predicate=predicate, objects=objects
        )
    if objects is not None:
        return search.versions(
            "reads/knowledge_by_object", search.order, uids=snapshot.uids(objects), predicate=predicate
        )
    prefix = slots.of_predicate(snapshot.space, predicate) if predicate else f"{snapshot.space}/k"
    return search.in_range("knowledge", prefix)


def memories(search: Search, topic: str | None, entity: str | None = None) -> Found:
    snapshot = search.snapshot
    prefix = slots.of_topic(snapshot.space, topic) if topic else f"{snapshot.space}/m"
    if (members := search.members(entity, "entity")) is not None:
        uids = snapshot.uids(members)
        found = search.versions("reads/memories_mentioning", search.order, uids=uids, known_at=snapshot.known_at)
        return (each for each in found if each[1].fact.startswith(prefix))
    return search.in_range("memories", prefix, sort=bool(topic))


def types_asked(request: FindVersions) -> list[str]:
    """The types that the filters fit."""
    of_knowledge = request.type == "knowledge" or request.subject or request.predicate or request.object
    of_memories = request.type == "memory" or request.topic
    if of_knowledge and of_memories:
        raise Invalid("type", "give subject, predicate and object for knowledge, or topic for memories, but not both")
    return ["knowledge"] if of_knowledge else ["memory"] if of_memories else ["knowledge", "memory"]


def mark_hint(request: FindKnowledge | FindMemories) -> str | None:
    """Text that the stored marks of every match contain."""
    word = request.tag or (None if request.kind in present.DEFAULT_KINDS.values() else request.kind)
    return word and to_json(word)


def matches(version: Version, request: FindKnowledge | FindMemories, known_at: int) -> bool:
    marks = present.marks(version, known_at)
    return (
        request.kind in (None, marks.get("kind", present.DEFAULT_KINDS[version.type]))
        and (request.tag is None or request.tag in marks.get("tags", ()))
        and vars(request).get("pinned") in (None, marks.get("pinned", False))
    )


def _page(snapshot: Snapshot, request: FindKnowledge | FindMemories, page: type[P], **window: int) -> P:
    snapshot.list_name = type(request).__name__
    search = Search(snapshot, snapshot.point() | window, request.limit, snapshot.position, mark=mark_hint(request))
    if isinstance(request, FindMemories):
        found = memories(search, request.topic, request.entity)
    elif isinstance(request, FindVersions) and types_asked(request) == ["memory"]:
        found = memories(search, request.topic)
    else:
        found = knowledge(search, request)
    versions, cursor = snapshot.page(
        (each for each in found if matches(each[1], request, snapshot.known_at)), request.limit
    )
    return page(items=[present.fact(each, snapshot.directory) for each in versions], next=cursor, **snapshot.times())


KnowledgePage = replies.Page[replies.Knowledge]
MemoryPage = replies.Page[replies.Memory]
FactPage = replies.Page[replies.Fact]
_ALL_VALID_TIME = {"first_valid_at": instants.EARLIEST, "last_valid_at": instants.LATEST}


def knowledge_in(snapshot: Snapshot, request: FindKnowledge) -> KnowledgePage:
    return _page(snapshot, request, KnowledgePage)


def memories_in(snapshot: Snapshot, request: FindMemories) -> MemoryPage:
    return _page(snapshot, request, MemoryPage)


def find_knowledge(call: Call, request: FindKnowledge) -> KnowledgePage:
    """Ask what was true at `valid_at`, as known at `known_at`."""
    return knowledge_in(Snapshot(call, request), request)


def find_memories(call: Call, request: FindMemories) -> MemoryPage:
    """List the memories that held at `valid_at`, as known at `known_at`."""
    return memories_in(Snapshot(call, request), request)


def get_timeline(call: Call, request: FindVersions) -> FactPage:
    """List versions over all valid time, as known at `known_at`.

    With a subject, object or topic they come in order of their start. Otherwise they do within each subject
    and predicate.
    """
    return _page(Snapshot(call, request), request, FactPage, **_ALL_VALID_TIME)


def get_history(call: Call, request: FindVersions) -> FactPage:
    """List every version recorded up to `known_at`, the replaced ones too."""
    return _page(Snapshot(call, request), request, FactPage, **_ALL_VALID_TIME, first_known_at=instants.EARLIEST)
