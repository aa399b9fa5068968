"""The three things that a sync file can say."""

import hashlib
import json
from datetime import UTC
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter

from kg import instants
from kg.errors import Invalid
from kg.schemas.fields import Label, Metadata, Name, Share, Tags, Text
from kg.time_rules import Mode


def digest(*said: Any) -> str:
    return hashlib.sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()[:16]


def _time(text: str) -> str:
    try:
        instants.parse(text, "UTC", "")
    except Invalid as error:
        raise ValueError(error.detail) from None
    return text


def _within(path: str) -> str:
    if path.startswith("/") or "\\" in path or ".." in path.split("/"):
        raise ValueError("must be a path within the repository")
    return path


Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")]
Time = Annotated[str, AfterValidator(_time)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Attachment(_Strict):
    path: Annotated[str, AfterValidator(_within)]
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]

    @property
    def file_name(self) -> str:
        suffix = PurePosixPath(self.path).suffix.lower()
        return self.sha256 + (suffix if suffix.isascii() and suffix[1:].isalnum() and len(suffix) < 12 else "")


class _Record(_Strict):
    format: Literal[1] = 1
    id: Id

    def content(self) -> dict[str, Any]:
        return {"format": self.format} | self.model_dump(mode="json", exclude_defaults=True)


class Memory(_Record):
    type: Literal["memory"]
    origin: Id
    """The start of the hash of the change that first recorded it, by which that space knows it even once erased."""
    recorded_at: Annotated[AwareDatetime, AfterValidator(lambda time: time.astimezone(UTC))]
    kind: Label
    topic: Name | None = None
    text: Text | None = None
    mode: Mode = "observe"
    valid_from: Time | None = None
    valid_to: Time | None = None
    supersedes: list[Id] = []
    tags: Tags = []
    author: Name | None = None
    confidence: Share | None = None
    importance: Share | None = None
    pinned: bool | None = None
    metadata: Metadata = {}
    attachments: list[Attachment] = []

    @property
    def needs(self) -> list[str]:
        return self.supersedes


class _Closing(_Record):
    target: Id

    @property
    def needs(self) -> list[str]:
        return [self.target]


class End(_Closing):
    type: Literal["end"]
    valid_to: Time


class Retraction(_Closing):
    type: Literal["retraction"]
    pruned: bool = False
    """Whether it stands in for its target's file, which was deleted."""

    @classmethod
    def of(cls, target: str, pruned: bool = False) -> "Retraction":
        return cls(id=digest("retraction", target), type="retraction", target=target, pruned=pruned)


Record = Memory | End | Retraction
RECORD: TypeAdapter[Record] = TypeAdapter(Annotated[Record, Field(discriminator="type")])
