"""What callers ask."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from kg.schemas.fields import MOST_ITEMS, Id, Label, Name, Predicate, Request, Time

Direction = Literal["out", "in", "both"]
_NAMING_FIELDS = ("subject", "object", "entity", "source", "target")


class Read(Request):
    valid_at: Time | None = None
    """What was true at this time; now by default. A year, month, day or ISO 8601 time."""
    known_at: Time | None = None
    """As it was known at this time; the last change by default."""

    def names(self) -> list[str]:
        """Of the entities that it asks about."""
        return [name for field in _NAMING_FIELDS if (name := vars(self).get(field))]


class Paged(Read):
    limit: int = Field(default=100, ge=1, le=MOST_ITEMS)
    cursor: Annotated[str, StringConstraints(max_length=4000)] | None = None
    """The `next` of the page before. It carries that page's times, so all pages show one state."""


class GetItem(Read):
    id: Id


class FindKnowledge(Paged):
    subject: Name | None = None
    """An entity's id, key, name or alias."""
    predicate: Predicate | None = None
    object: Name | None = None
    kind: Label | None = None
    tag: Label | None = None


class FindMemories(Paged):
    topic: Name | None = None
    entity: Name | None = None
    """Only those that mention this entity."""
    kind: Label | None = None
    tag: Label | None = None
    pinned: bool | None = None


class FindVersions(FindKnowledge):
    type: Literal["knowledge", "memory"] | None = None
    """`knowledge` by default, or `memory` when a topic is given."""
    topic: Name | None = None


class Diff(FindVersions):
    """Compares the `from_` point with that of `valid_at` and `known_at`. With no filter it covers both types."""

    from_valid_at: Time | None = None
    """The same as `valid_at` by default."""
    from_known_at: Time | None = None
    """The same as `known_at` by default."""


class FindEvents(Paged):
    session: Label | None = None
    entity: Name | None = None
    """Only those that mention this entity."""


class FindEntities(Paged):
    name: Name | None = None
    """All the entities that go by this name or alias."""
    kind: Label | None = None


class GetProfile(Read):
    entity: Name
    limit: int = Field(default=100, ge=1, le=MOST_ITEMS)
    """For each of the lists."""


class Walk(Paged):
    predicate: Predicate | None = None
    """Follow only this predicate."""
    direction: Direction = "both"
    """`out` goes from subject to object."""


class GetNeighbourhood(Walk):
    entity: Name
    depth: int = Field(default=1, ge=1, le=10)


class FindPaths(Walk):
    source: Name
    target: Name
    depth: int = Field(default=6, ge=1, le=10)
    """The longest path to look for."""


class GetLineage(Paged):
    id: Id
    direction: Literal["sources", "derived"] = "sources"
    depth: int = Field(default=10, ge=1, le=100)
    limit: int = Field(default=MOST_ITEMS, ge=1, le=MOST_ITEMS)


class ChangeFilter(Request):
    actor: Label | None = None
    """An actor's name, or a key's id."""
    since: Time | None = None
    until: Time | None = None
    """Recorded from `since`, and before `until`."""
    entity: Name | None = None
    cause: Literal["caller", "import", "rule", "prose", "model", "reviewer", "curator"] | None = None
    """`rule`: the time rules closed something. `prose`: text was read with no model."""


class FindChanges(ChangeFilter, Paged):
    after: int = Field(default=0, ge=0, le=2**53)
    """Only changes with a higher number."""
    order: Literal["oldest", "newest"] = "oldest"
    idempotency_key: Label | None = None
    """Only the change that was made under this key."""


class GetImport(Request):
    id: Label


class GetChange(Request):
    seq: int = Field(ge=1, le=2**53)


class FindConflicts(Paged):
    status: Literal["open", "settled", "all"] = "open"
