"""Verification, repair, erasure and exports."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, PrivateAttr, StringConstraints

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


class Download(Document):
    """One that may be too large to hold. Over REST it is sent as it is made."""

    _chunks: Iterator[bytes] = PrivateAttr(default_factory=lambda: iter(()))

    @classmethod
    def of(cls, name: str, media_type: str, chunks: Iterator[bytes]) -> "Download":
        made = cls(name=name, media_type=media_type, text="")
        made._chunks = chunks
        return made

    def chunks(self) -> Iterator[bytes]:
        return self._chunks


class Restore(Request):
    ledger: str | None = None
    """The text of an export."""
    despite_erasure: bool = False
    """Restore it even though its whole space has been erased since."""
    _file: Iterable[bytes] | None = PrivateAttr(default=None)

    def reading(self, file: Iterable[bytes]) -> "Restore":
        self._file = file
        return self

    def lines(self) -> Iterable[bytes] | None:
        return self._file if self.ledger is None else self.ledger.encode().splitlines()


class Restored(Reply):
    seq: int
    hash: str
    erased_again: dict[str, int]


class Backup(Reply):
    file: str
    """Within KG_BACKUP_DIR."""
    made_at: datetime
    seq: int
    bytes: int


class Backups(Reply):
    items: list[Backup]
    every_hours: float | None
    """Null if backups are off."""


class ExportJournal(ChangeFilter, Read):
    pass


class ExportLineage(Read):
    id: Id
    format: Literal["prov", "html"] = "prov"
    """W3C PROV-JSON, or one HTML page that needs nothing else."""
    depth: int = Field(default=20, ge=1, le=100)
