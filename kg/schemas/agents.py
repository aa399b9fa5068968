"""What agents do in one call: remember, link, and start and end a session."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from kg.schemas.fields import MOST_ITEMS, Id, Json, Label, Name, Predicate, Request, Share, Tags, Text, Time
from kg.schemas.reads import Direction, Paged
from kg.schemas.recall import Served, Told
from kg.schemas.replies import Fact, Memory, Pinned, Reply
from kg.schemas.writes import Links, SourceClass, Write
from kg.time_rules import Mode

Passage = Annotated[Text, StringConstraints(max_length=20_000)]


class Stated(Request):
    subject: Name
    predicate: Predicate
    """Such as lives_in, works_at or depends_on."""
    object: Name | None = None
    """A person, place or thing."""
    value: Json = None
    """A literal, instead of `object`."""
    valid_from: Time | None = None
    valid_to: Time | None = None
    mode: Mode = "observe"
    """`observe`: it held. `end`: it stopped. `correct`: in this period it was this. `void`: in it, it was not."""


class Remember(Write):
    text: Text
    """One self-contained statement, with names instead of pronouns."""
    claims: list[Stated] = Field(default=[], max_length=MOST_ITEMS)
    """The facts that the text states. A date that one leaves out is the text's."""
    valid_from: Time | None = None
    """When it became true: 2024, 2024-03, 2024-03-14 or an ISO 8601 time. Now by default."""
    valid_to: Time | None = None
    """When it stopped or will stop being true, if that is known."""
    kind: Label | None = None
    """note (the default), decision, convention, procedure, preference or issue."""
    topic: Name | None = None
    """A kind and topic have one current memory: this one closes the one before."""
    supersedes: Links | None = None
    """The ids of memories or facts that this replaces."""
    sources: Links | None = None
    """The ids of what it was concluded from. It ends when they do."""
    source_class: SourceClass | None = None
    """Say `web` or `tool` if a page or a tool said it, so that it closes nothing and stays out of packs."""
    author: Name | None = None
    """Who "I" is in the text."""
    tags: Tags | None = None
    importance: Share | None = None
    pinned: bool | None = None
    """Show it at the start of every session."""


class AddLink(Write):
    source: Id
    """The id of a memory."""
    name: Predicate
    """How it bears on the target: causes, implements, references, blocks, or a name of your own."""
    target: Id


class FindLinks(Paged):
    id: Id
    """The memory to start from."""
    name: Predicate | None = None
    direction: Direction = "both"
    """`out` goes from source to target."""
    depth: int = Field(default=1, ge=1, le=10)


class Link(Reply):
    id: str
    """Retract this to take the link away."""
    source: Memory
    name: str
    target: Memory
    distance: int


class StartSession(Told):
    session: Label | None = None
    """A name for it, which its events can carry. One is made by default."""
    topic: Name | None = None
    """The line of work whose handoff to get. The latest of any by default."""
    since: Time | None = None
    """Show what changed after this, instead of after this key and actor last started a session."""


class Briefing(Served):
    session: str
    identity: Memory | None
    handoff: Memory | None
    pinned: list[Fact]
    issues: list[Memory]
    decisions: list[Memory]
    since: datetime | None
    """Null at an agent's first session."""
    opened: list[Fact]
    closed: list[Fact]
    """What holds now and did not at `since`, and the other way round. The latter are as they stood then."""
    more: dict[str, int]
    """How many were left out of each list that was cut short."""


class EndSession(Write):
    session: Label
    """As the start of the session gave it."""
    summary: Text | None = None
    """What was done and learnt."""
    handoff: Text | None = None
    """What the next session needs: the state of the work, the next steps, and what to avoid."""
    topic: Name | None = None
    """The line of work, if the space has several. A handoff closes the one before it on its topic."""


class Session(Reply):
    session: str
    actor: str | None = None
    started_at: datetime
    last_at: datetime
    events: int = 0
    summary: Memory | None = None
    handoff: Memory | None = None


class PutIdentity(Write):
    persona: Passage
    """Who the agent is."""
    communication_style: Passage | None = None
    valid_from: Time | None = None


class Identity(Pinned):
    persona: str | None
    communication_style: str | None
    memory: Memory | None
    """The version that says so."""
