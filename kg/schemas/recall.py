"""Searches, context packs, and the log of what was served."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from kg.schemas import replies
from kg.schemas.fields import MOST_ITEMS, Id, Label, Metadata, Request, Share, SpaceName, Tags, Time
from kg.schemas.reads import Paged, Read
from kg.schemas.replies import Item, Pinned, Reply

ItemType = Literal["event", "memory", "knowledge", "entity"]
Status = Literal["current", "closed", "future", "outdated"]
Layer = Literal["identity", "pinned", "handoff", "last_event", "knowledge", "memories", "events"]
Query = Annotated[str, StringConstraints(max_length=10_000)]


def _space_by_name(given: object) -> object:
    return {"space": given} if isinstance(given, str) else given


class Asking(Request):
    reference_time: Time | None = None
    """What "yesterday" and "last March" are counted from; `valid_at` by default."""
    preset: Label | None = None
    """`default`, `chat`, `coding`, `facts_only`, or one of the space's own."""
    mode: Literal["hybrid", "keyword"] = "hybrid"


class Search(Asking):
    query: Query = Field(min_length=1, examples=["Where does Mira live?"])
    limit: int = Field(default=10, ge=1, le=MOST_ITEMS)
    types: Annotated[list[ItemType], Field(min_length=1, max_length=20)] | None = None
    kind: Label | None = None
    tags: Tags | None = None
    """An item must have them all."""
    session: Label | None = None
    min_confidence: Share | None = None
    metadata: Metadata | None = None
    """An item's metadata must have each of these keys, with an equal value."""
    include_closed: bool = False
    """Also what held before `valid_at` and no longer does."""
    rerank: bool = False
    """Order the best hits by a cross-encoder. It is slower."""
    compact: bool = False
    """Give each hit's matching passage and few other fields."""
    group_by: Literal["session"] | None = None


class Told(Read):
    actor: Label | None = None
    """Who is asking, for the log of what was served."""


class SharedSpace(Request):
    space: SpaceName
    known_at: Time | None = None
    """That of the request by default."""


class RecallRequest(Told, Search):
    also: list[
        Annotated[SharedSpace, BeforeValidator(_space_by_name, json_schema_input_type=SpaceName | SharedSpace)]
    ] = Field(default=[], max_length=10)
    """Other spaces to search, which the key must be for. A name alone will do."""


class RecallBatch(Told):
    searches: list[Search] = Field(default=[], max_length=20)
    ids: list[Id] = Field(default=[], max_length=MOST_ITEMS)


class ContextRequest(Told, Asking):
    query: Query | None = None
    """What the pack is for. With none it holds what is important and recent."""
    max_tokens: int = Field(default=2000, ge=1, le=200_000)


class Scored(Reply):
    score: float
    why: list[str]
    status: Status
    """At `valid_at`. An event or memory is `outdated` when something claimed from it no longer holds."""
    excerpt: str | None = None
    """The passage that matched, if the text is long."""
    space: str | None = None
    """Set if it is from one of the spaces in `also`."""


class KnowledgeHit(Scored, replies.Knowledge):
    pass


class MemoryHit(Scored, replies.Memory):
    pass


class EventHit(Scored, replies.Event):
    pass


class EntityHit(Scored, replies.Entity):
    text: str


class CompactHit(Reply):
    id: str
    type: ItemType
    text: str
    score: float
    why: list[str]
    status: Status
    contested: bool
    when: str
    """Its valid period, or when it occurred."""
    author: str | None
    space: str | None = None


class QueryPeriod(Reply):
    words: str
    valid_from: datetime
    valid_to: datetime


class SessionHits(Reply):
    session: str | None
    ids: list[str]


class Results(Reply):
    items: list[KnowledgeHit | MemoryHit | EventHit | EntityHit | CompactHit]
    answerable: bool
    """Whether any of the best hits seems to be about what was asked. A hint, not a proof."""
    mode: Literal["hybrid", "keyword"]
    """The one that was used."""
    query_period: QueryPeriod | None
    notices: list[str]
    groups: list[SessionHits] | None
    """With `group_by`: the hits by session, the best session first."""


class Served(Pinned):
    served_id: str
    """Its entry in the log of what was served."""


class RecallReply(Served, Results):
    also: dict[str, Served] = Field(default={})
    """The times at which each of the other spaces was read."""


class BatchReply(Served):
    results: list[Results]
    items: list[Item]
    missing: list[str]
    """The ids that name nothing."""


class PackItem(Reply):
    id: str
    layer: Layer
    start: int
    end: int
    """The part of its text that the pack shows."""


class Pack(Served):
    text: str
    tokens: int
    """As tiktoken's cl100k counts them."""
    items: list[PackItem]
    notices: list[str]


class FindServed(Paged):
    item: Id | None = None
    """Only where this was served. A claim stands for every version that it has supported."""


class GetPack(Request):
    id: Id


class ServedEntry(Pinned):
    id: str
    kind: Literal["recall", "context", "session"]
    key: str
    actor: str | None
    served_at: datetime
    ids: list[str]
