"""Verification, repair, erasure and exports."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from kg.schemas.fields import MOST_ITEMS, Id, Label, Name, Reason, Request
from kg.schemas.reads import ChangeFilter, Read
from kg.schemas.replies import Change, Claim, Event, Fact, Item, Reply


class Verify(Request):
    hash: (
        Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\s*[0-9a-fA-F]{64}\s*$")]
        | None
    ) = None
    """A head hash that was saved earlier. It is a fault if the chain no longer passes through it."""


class Repair(Request):
    dry_run: bool = False
    reason: Reason | None = None
    actor: Label | None = None


class Fault(Reply):
    kind: Literal["edited", "added", "removed", "chain"]
    node: str
    """Its label in the graph."""
    id: str
    detail: str
    repairable: bool
    """False if only a backup has what is right."""


class Verification(Reply):
    ok: bool
    faults: list[Fault]
    truncated: bool
    seq: int
    hash: str
    """Save this elsewhere: whoever can edit the store can also compute a new chain."""
    nodes: int


class Repaired(Reply):
    mended: list[Fault]
    needs_backup: list[Fault]
    truncated: bool


class Erase(Request):
    ids: list[Id] = Field(default=[], max_length=MOST_ITEMS)
    """Of versions, claims, events or entities."""
    entities: list[Name] = Field(default=[], max_length=MOST_ITEMS)
    """Entities by name, alias or key."""
    whole_space: bool = False
    dry_run: bool = True
    if_seq: int | None = Field(default=None, ge=0)
    """Erase only if the space is still as the dry run saw it."""
    reason: Reason | None = None
    actor: Label | None = None


class Receipt(Reply):
    """It holds nothing of what was erased."""

    id: str
    status: Literal["complete", "incomplete"]
    sources: list[str]
    """While it is incomplete: the events and memories that were its sources and still hold its text."""
    scope: Literal["items", "entities", "space"]
    counts: dict[str, int]
    erased_at: datetime
    key: str
    change: int | None


class Erasure(Reply):
    dry_run: bool
    seq: int
    counts: dict[str, int]
    ids: list[str]
    """Of all that goes, up to 100,000."""
    items: list[Item]
    """A dry run gives the first 1,000 of them in full."""
    reopened: list[Fact]
    """A dry run also gives the versions that will stand in their place."""
    sources: list[str]
    """The sources that stay, and hold its text."""
    namesakes: list[str] = Field(default=[])
    """The entities that stay although their names contain an erased one, as Mira Chen's does Mira."""
    receipt: Receipt | None


class ChangeInFull(Reply):
    change: Change
    before: list[Fact]
    """The versions that it replaced, as they stood."""
    after: list[Fact]
    recorded: list[Annotated[Claim | Event, Field(discriminator="type")]]
    retracted: list[Item]
    truncated: bool


class Document(Reply):
    """A file. Over REST its text is the whole body."""

    name: str
    media_type: str
    text: str


class ExportJournal(ChangeFilter, Read):
    pass


class ExportLineage(Read):
    id: Id
    format: Literal["prov", "html"] = "prov"
    """W3C PROV-JSON, or one HTML page that needs nothing else."""
    depth: int = Field(default=20, ge=1, le=100)
