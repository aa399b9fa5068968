"""What callers get. No reply shows anything that was recorded after its `known_at`."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from kg.predicates import Cardinality
from kg.records import About, ClaimStatus
from kg.time_rules import Mode

T = TypeVar("T")
Precision = Literal["year", "month", "day", "instant"]


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Timed(Reply):
    id: str
    valid_from: datetime | None
    valid_to: datetime | None
    recorded_from: datetime
    recorded_to: datetime | None
    valid_from_precision: Precision | None
    valid_to_precision: Precision | None
    period: str
    """The valid period for display, as precise as it was given."""


class Believed(Timed):
    text: str
    kind: str
    tags: list[str]
    confidence: float
    importance: float
    metadata: dict[str, Any]
    pinned: bool
    contested: bool
    conflicts: list[str]
    """The ids of the open conflicts that make it contested."""


class Knowledge(Believed):
    type: Literal["knowledge"] = "knowledge"
    subject: str
    subject_id: str
    predicate: str
    object: str | None
    object_id: str | None
    value: Any


class Memory(Believed):
    type: Literal["memory"] = "memory"
    topic: str | None
    trusted: bool
    """False if it came only from the web or a tool that the space does not trust. It stays out of packs."""


class Existence(Reply):
    valid_from: datetime | None
    valid_to: datetime | None


class Entity(Timed):
    """Its valid period is the period of existence at `valid_at`, or else the nearest before, or else the first."""

    type: Literal["entity"] = "entity"
    name: str
    kind: str | None
    aliases: list[str]
    keys: list[str]
    periods: list[Existence]
    exists: bool
    """Whether it existed at `valid_at`."""
    merged_into: str | None
    members: list[str]
    """The ids of the entities that are merged into this one."""


class Event(Reply):
    id: str
    type: Literal["event"] = "event"
    text: str
    role: str | None
    author: str | None
    session: str | None
    occurred_at: datetime
    utc_offset_minutes: int
    tags: list[str]
    metadata: dict[str, Any]
    entity_ids: list[str]
    source_class: str
    trusted: bool
    """False for text from the web or a tool that the space does not trust. It stays out of context packs."""
    recorded_from: datetime
    recorded_to: datetime | None
    change: int
    retracted_in: int | None
    """The numbers of the changes that recorded it and retracted it."""


class Claim(Timed):
    """One thing that was asserted, as it was said. It has a `recorded_to` while it does not count."""

    type: Literal["claim"] = "claim"
    about: About
    mode: Mode
    subject: str | None
    predicate: str | None
    object: str | None
    value: Any
    text: str | None
    target: str | None
    """The claim that it amends, closes or judges."""
    status: ClaimStatus
    held: str | None
    """Why it had to wait for review."""
    quote: str | None
    """The words of its source that it was extracted from."""
    sources: list[str]
    source_class: str
    cause: str
    """`caller`, or the rule that made it."""
    origin: dict[str, Any] | None
    """The file, line and row that it was imported from."""
    attributes: dict[str, Any]
    change: int
    retracted_in: int | None
    approved_in: int | None
    """The numbers of the changes that recorded it, retracted or rejected it, and released it."""


class Conflict(Reply):
    id: str
    type: Literal["conflict"] = "conflict"
    kind: Literal["rival_values", "end_at_start", "rival_successors", "rival_memories", "undeclared_predicate"]
    subject: str | None
    predicate: str | None
    claims: list[str]
    settle: str
    """Which call settles it."""
    recorded_from: datetime
    recorded_to: datetime | None


Fact = Annotated[Knowledge | Memory, Field(discriminator="type")]
Item = Annotated[Knowledge | Memory | Entity | Event | Claim | Conflict, Field(discriminator="type")]


class ChangeStamp(Reply):
    seq: int
    recorded_at: datetime


class Redaction(Reply):
    """A secret that was replaced before anything was stored."""

    field: str
    kind: str


class Preview(Reply):
    before: list[Fact]
    """The versions that the write would replace."""
    after: list[Fact]
    """Those that it would make."""


class WriteReply(Reply):
    change: ChangeStamp
    ids: list[str]
    """Of the claims or events, in the order sent."""
    opened: list[Fact]
    """What now holds at some time when it did not."""
    closed: list[Fact]
    """What no longer holds at some time when it did: as it now stands, or as it last stood if nothing is left."""
    conflicts: list[Conflict]
    entities: list[Entity]
    """The entities that the change said something about."""
    held: list[Claim]
    """What was extracted and waits for review. `POST /approvals` with its id releases it."""
    redacted: list[Redaction] = []
    preview: Preview | None = None
    """Of a dry run."""
    jobs: list[str]
    """The jobs that will go on with it."""
    notices: list[str]
    truncated: bool
    """Whether a list was cut short. A diff across the change shows all of it."""


class Change(ChangeStamp):
    operation: str
    key: str
    actor: str | None
    cause: str
    causes: list[str]
    """Its own cause, and whatever else had a hand in it: `rule`, `prose` or `model`."""
    reason: str | None
    imported_at: datetime | None
    """When it was really written, if an admin gave it an earlier record time."""
    hash: str
    previous_hash: str
    ids: list[str]
    retracted: list[str]
    opened: list[str]
    closed: list[str]
    conflicts: list[str]


class Import(Reply):
    id: str
    changes: list[int]
    rollbacks: int


class Predicate(Reply):
    name: str
    cardinality: Cardinality | None
    source: Literal["space", "vocabulary", "undeclared"]
    stands_for: str | None
    inverse: bool
    opposite: str | None
    recorded_from: datetime


class Pinned(Reply):
    valid_at: datetime
    known_at: datetime
    """Asking again with these two times gives the same answer for ever."""


class Page(Pinned, Generic[T]):
    items: list[T]
    next: str | None


class Found(Pinned):
    item: Item
    versions: list[Fact]
    """For a claim, the versions that it supports at `known_at`."""
    holds: bool
    """Whether it was believed, at `known_at`, to hold at `valid_at`."""


class Listing(Reply, Generic[T]):
    items: list[T]
    next: str | None


class Profile(Pinned):
    """Each list goes on at the route that lists its type, with `next` as the cursor."""

    entity: Entity
    facts: Listing[Knowledge]
    """Knowledge with it as the subject."""
    references: Listing[Knowledge]
    """Knowledge with it as the object."""
    memories: Listing[Memory]
    events: Listing[Event]


class Neighbourhood(Page[Knowledge]):
    """`items` are the edges, nearest first."""

    entities: list[Entity]
    distances: dict[str, int]
    """How many hops away each of `entities` is, by id."""
    truncated: bool
    """Whether the walk stopped at its limit of edges."""


class Path(Reply):
    entities: list[str]
    facts: list[Knowledge]


class Paths(Page[Path]):
    """`items` are all the shortest paths."""

    truncated: bool
    """Whether the search gave up at its limit of edges."""


class Difference(Reply):
    cause: Literal["world", "record"]
    """`world`: it changed between the valid times. `record`: we changed our mind between the record times."""
    change: Literal["added", "removed"]
    item: Fact


class Differences(Page[Difference]):
    from_valid_at: datetime
    from_known_at: datetime


class Edge(Reply):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    source: str = Field(alias="from")
    to: str
    type: Literal["SUPPORTED_BY", "CLOSED_BY", "SUPERSEDES", "DERIVED_FROM", "CONCERNS"]


class Lineage(Pinned):
    nodes: list[Item]
    """The item itself first, then the rest, nearest first."""
    edges: list[Edge]
    changes: list[Change]
    """Who recorded or retracted the claims and events among the nodes, and why. Their lists of ids are left empty."""
    next: str | None
    truncated: bool
    """Whether more lies beyond `depth` or the limit of nodes."""
