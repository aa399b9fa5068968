"""What callers send to change a space."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from kg.predicates import Cardinality
from kg.schemas.fields import (
    MOST_ITEMS,
    MOST_TEXT,
    Id,
    Json,
    Label,
    Metadata,
    Name,
    Predicate,
    Reason,
    Request,
    Share,
    Tags,
    Text,
    Time,
)
from kg.time_rules import Mode

KnowledgeKind = Literal["fact", "concept", "method", "principle", "experience"]
SourceClass = Literal["user", "agent", "tool", "web", "import"]
Ids = Annotated[list[Id], Field(min_length=1, max_length=MOST_ITEMS)]
Links = Annotated[
    list[Id], Field(max_length=MOST_ITEMS), BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class Write(Request):
    reason: Reason | None = None
    """Why, for whoever audits this later."""
    actor: Label | None = None
    """Who is writing, such as an agent's name. The key is recorded in any case."""
    idempotency_key: Label | None = None
    """Sending the same request again under this key changes nothing and gives the same reply."""
    if_seq: int | None = Field(default=None, ge=0)
    """Write only if this is still the number of the space's last change."""
    dry_run: bool = False
    """Give the reply that the write would give, and store nothing."""
    import_id: Label | None = None
    """Files the change under an import, which can be rolled back as a whole."""
    recorded_at: Time | None = None
    """Admins only: record this as of an earlier time, no earlier than the space's last change."""


class EntityName(Request):
    """Names an entity more exactly than text can."""

    id: Id | None = None
    name: Name | None = None
    key: Name | None = None
    """Your own key for it, such as `crm:1042`. Keys tell namesakes apart."""
    kind: Label | None = None


EntityRef = Annotated[
    Annotated[Name, Tag("<text>")] | Annotated[EntityName, Tag("<object>")],
    Discriminator(lambda given: "<object>" if isinstance(given, dict | EntityName) else "<text>"),
    Field(description="An entity's id, key, name or alias. A new name makes a new entity."),
]
Mentioned = Annotated[list[EntityRef], Field(max_length=MOST_ITEMS)]


class Origin(Request):
    """The row of a file that a claim came from."""

    import_id: Label
    file: Name
    line: int = Field(ge=1, le=2**53)
    row: Text


class Dated(Request):
    mode: Mode = "observe"
    """`observe`: it held. `end`: it stopped. `correct`: in this period it was this. `void`: in it, it was not."""
    valid_from: Time | None = None
    valid_to: Time | None = None
    sources: Links | None = None
    """The ids of the events, memories or knowledge that this rests on."""


class Attributes(Request):
    tags: Tags | None = None
    confidence: Share | None = None
    importance: Share | None = None
    metadata: Metadata | None = None
    pinned: bool | None = None


class NewKnowledge(Attributes, Dated):
    subject: EntityRef
    predicate: Predicate
    object: EntityRef | None = None
    value: Json = None
    """A literal of any JSON type, instead of `object`."""
    text: Text | None = None
    """The statement in words."""
    kind: KnowledgeKind | None = None
    cardinality: Cardinality | None = None
    """Declares the predicate, in the same change."""
    supersedes: Links | None = None
    """Knowledge or memories that stop where this starts."""
    source_class: SourceClass | None = None
    origin: Origin | None = None


class AddKnowledge(Write):
    claims: list[NewKnowledge] = Field(
        min_length=1,
        max_length=MOST_ITEMS,
        examples=[[{"subject": "Mira", "predicate": "lives_in", "object": "Oslo", "valid_from": "2020"}]],
    )


class NewMemory(Attributes, Dated):
    text: Text | None = None
    """Required, except to end or void a whole topic."""
    kind: Label | None = None
    """Free text; `note` by default."""
    topic: Name | None = None
    """A kind and topic have one current memory: a newer one closes the older."""
    supersedes: Links | None = None
    """Memories or knowledge that stop where this starts."""
    entities: Mentioned | None = None
    """Entities that it is about. Known names in the text are linked in any case."""
    source_class: SourceClass | None = None
    author: Name | None = None
    """Who "I" is in the text."""


class Prose(Write):
    interpret: bool = True
    """False stores the text and no more: nothing is read from it, and it closes only what the request says."""


class AddMemories(Prose):
    memories: list[NewMemory] = Field(
        min_length=1, max_length=MOST_ITEMS, examples=[[{"text": "Deploys wait for Monday.", "topic": "deploys"}]]
    )


class NewEvent(Request):
    id: Id | None = None
    """Your own id. Sending the same event again under it adds nothing."""
    text: Annotated[str, Field(max_length=MOST_TEXT)]
    role: Label | None = None
    author: Name | None = None
    session: Label | None = None
    occurred_at: Time | None = None
    """With the speaker's UTC offset, so that "today" means their day."""
    source_class: SourceClass | None = None
    """By default it follows from the role. A tool's name goes in `author`."""
    entities: Mentioned | None = None
    tags: Tags | None = None
    metadata: Metadata | None = None


class AddEvents(Prose):
    events: list[NewEvent] = Field(
        min_length=1, max_length=MOST_ITEMS, examples=[[{"text": "I moved to Lima.", "author": "Mira"}]]
    )


class NewEntity(EntityName, Dated):
    """Makes an entity or says more about one. With `id` or a known `key`, `name` renames it."""

    aliases: Annotated[list[Name], Field(max_length=100)] | None = None


class AddEntities(Write):
    entities: list[NewEntity] = Field(
        min_length=1, max_length=MOST_ITEMS, examples=[[{"name": "Corvo", "kind": "company", "valid_from": "2015"}]]
    )


class Merge(Write):
    entity: Name
    """The id, key or name of the entity to merge."""
    into: Name
    """The entity that will stand for both."""


class Unmerge(Write):
    entity: Name
    """The id, key or name of the entity that was merged into another."""


class Declare(Write):
    name: Predicate
    cardinality: Cardinality


class Retract(Write):
    ids: Ids
    """Claims or events. A version stands for the claims that support it."""


class Amend(Attributes, Write):
    """Each attribute that is given replaces the one that the items had."""

    ids: Ids
    kind: Label | None = None


class End(Write):
    ids: Ids
    valid_to: Time | None = None
    """When they stopped being true; now by default."""


class Correct(Write):
    """Give one of `object`, `value` and, for a memory, `text`."""

    id: Id
    """The version that is wrong."""
    object: EntityRef | None = None
    value: Json = None
    text: Text | None = None
    sources: Links | None = None


class Review(Write):
    ids: Ids
    reason: Annotated[Reason, Field(min_length=1)]


class Resolve(Write):
    ids: Ids
    """Open conflicts."""
    keep: Literal["newer", "older", "both"]
    """`newer` replaces the older. `older` retracts the newer. `both` says that they do not conflict."""


def given(model: Any, *fields: str) -> dict[str, Any]:
    return {field: value for field in fields if (value := getattr(model, field)) is not None}
