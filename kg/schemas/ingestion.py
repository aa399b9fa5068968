"""How a space reads prose, and the jobs that do it with a language model."""

from datetime import datetime
from functools import lru_cache
from typing import Annotated, Literal

import regex
from pydantic import AfterValidator, Field

from kg.names import fold_name
from kg.schemas.fields import MOST_ITEMS, Id, Label, Name, Request, Share
from kg.schemas.reads import Paged
from kg.schemas.replies import Reply

JobState = Literal["waiting", "running", "done", "failed", "cancelled"]
_PATTERN_SECONDS = 0.1


def _pattern(text: str) -> str:
    if regex.search(r"\{\d*,?\d{4}|\{\d{4}|\}\)+\{", text):
        raise ValueError("repeats too much")
    try:
        regex.compile(text)
    except regex.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return text


class Ingestion(Request):
    skip_roles: list[Label] = Field(default=["system", "developer"], max_length=50)
    skip_patterns: list[Annotated[str, Field(min_length=1, max_length=500), AfterValidator(_pattern)]] = Field(
        default=[], max_length=50
    )
    """Nothing is extracted from an event with one of those roles, or in which one of these expressions matches."""
    trusted_tools: list[Name] = Field(default=[], max_length=200)
    """The authors of tool and web events whose text need not wait for review."""
    hold_below: Share = 0.6
    """What is extracted with less confidence waits for review."""
    events: int = Field(default=20, ge=1, le=MOST_ITEMS)
    tokens: int = Field(default=3000, ge=200, le=100_000)
    seconds: float = Field(default=120, ge=0, le=86_400)
    """A session's waiting events go to the model once their shares of these three add up to one."""
    daily_tokens: int = Field(default=2_000_000, ge=0, le=2**53)
    """The most that the space spends on the model in a UTC day. Jobs beyond it wait for the next."""

    def trusts(self, source_class: str, author: str | None) -> bool:
        return source_class not in ("tool", "web") or fold_name(author or "") in map(fold_name, self.trusted_tools)

    def leaves_out(self, role: str | None, text: str) -> bool:
        try:
            by_role = role is not None and role.lower() in map(str.lower, self.skip_roles)
            return by_role or any(regex.search(each, text, timeout=_PATTERN_SECONDS) for each in self.skip_patterns)
        except TimeoutError:
            return True


@lru_cache(maxsize=256)
def ingestion_of(settings: str) -> Ingestion:
    return Ingestion.model_validate_json(settings)


class Waits(Request):
    wait: float = Field(default=0, ge=0, le=300)
    """Answer once it is done or has failed, or else after this many seconds."""


class Extract(Waits):
    """With neither `session` nor `ids`, all the waiting events of the space."""

    session: Label | None = None
    """Read this session's waiting events now."""
    ids: Annotated[list[Id], Field(min_length=1, max_length=MOST_ITEMS)] | None = None
    """Read these events again. What was extracted from them before is not repeated."""


class GetJob(Waits):
    id: Id


class FindJobs(Paged):
    state: JobState | None = None


class Job(Reply):
    id: str
    kind: Literal["extract", "judge"]
    state: JobState
    session: str | None
    ids: list[str]
    """The events that it reads, or the conflicts that it judges."""
    created_at: datetime
    due_at: datetime | None
    finished_at: datetime | None
    attempts: int
    error: str | None
    """Why its last attempt failed, or why it waits."""
    model_calls: int
    input_tokens: int
    output_tokens: int
    change: int | None
    """The number of the change that it made."""
    held: list[str]
    """The claims of it that were held for review."""
    notices: list[str]


class Jobs(Reply):
    items: list[Job]
