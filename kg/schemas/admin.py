"""Spaces and keys."""

from datetime import datetime
from typing import Annotated, Any
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

from kg.schemas.curation import Curation
from kg.schemas.fields import MOST_ITEMS, Id, Label, Request, Role, SpaceName, Time
from kg.schemas.ingestion import Ingestion
from kg.schemas.presets import Preset
from kg.schemas.replies import Reply


def _zone(name: str) -> str:
    for zone in available_timezones() - {"localtime"}:
        if zone.lower() == name.lower():
            return zone
    raise ValueError("is not a time zone; use an IANA name such as Europe/Oslo, or UTC")


class SpaceSettings(Request):
    """A setting that is left out stays as it is."""

    time_zone: Annotated[Label, AfterValidator(_zone)] | None = None
    """For times given without an offset; UTC by default."""
    presets: Annotated[dict[Label, Preset], Field(max_length=50)] | None = None
    """The space's own presets for recall and context packs. They replace those that it had."""
    served_days: int | None = Field(default=None, ge=1, le=3650)
    """How long the log of what was served keeps a new entry; 30 days by default."""
    ingestion: Ingestion | None = None
    """How events and memories are read. Only the fields that are given change."""
    curation: Curation | None = None
    """Decay, and the curator's schedule and caps. Only the fields that are given change."""


class Space(Reply):
    name: str
    time_zone: str
    presets: dict[str, Preset]
    served_days: int
    ingestion: Ingestion
    curation: Curation
    tokens_spent_today: int
    created_at: datetime
    seq: int
    """The number of its last change."""
    recorded_at: datetime | None
    hash: str


class NewKey(Request):
    role: Role
    spaces: Annotated[list[SpaceName], Field(min_length=1, max_length=MOST_ITEMS)] | None = None
    """The spaces that it is for. Give this or `all_spaces`."""
    all_spaces: bool = False
    name: Label | None = None
    expires_at: Time | None = None


class ListKeys(Request):
    limit: int = Field(default=100, ge=1, le=MOST_ITEMS)
    cursor: Id | None = None


class RevokeKey(Request):
    id: Id


class RotateKey(RevokeKey):
    grace_seconds: int = Field(default=0, ge=0, le=30 * 86_400)
    """How long the old secret goes on working."""


class Key(Reply):
    id: str
    name: str | None
    role: Role
    spaces: list[str] | None
    """Null for every space."""
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class StoredKeys(Reply):
    items: list[dict[str, Any]]
    """As the store has them, with the hashes of their secrets."""
    erased_spaces: list[dict[str, Any]]
    """The receipts of whole spaces, which no export holds."""


class KeyWithSecret(Key):
    secret: str
    """Shown this once; only its hash is kept."""
