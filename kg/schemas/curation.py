"""Attention, the curator, undo and the health report."""

from datetime import datetime
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import Field

from kg.schemas.fields import Id, Label, Request, Text
from kg.schemas.ingestion import JobState
from kg.schemas.reads import Paged
from kg.schemas.replies import Fact, Reply, WriteReply
from kg.schemas.writes import Ids, Write

AttentionState = Literal["active", "fading", "archived"]
ActionName = Literal[
    "merge",
    "split",
    "rewrite",
    "reclassify",
    "distil",
    "insight",
    "leave",
    "link",
    "conflict",
    "mention",
    "propose_merge",
    "archive",
]
Seq = Annotated[int, Field(ge=1, le=2**53)]


class Curation(Request):
    decay: bool = True
    half_life_days: float = Field(default=60, ge=0.001, le=36_500)
    """How soon an unused item of ordinary importance is half as retrievable."""
    every_hours: float = Field(default=24, ge=0, le=8784)
    """Between scheduled runs; 0 for none."""
    scheduled_model: bool = False
    """Whether a scheduled run may use the language model."""
    most_actions: int = Field(default=10_000, ge=1, le=100_000)
    most_tokens: int = Field(default=100_000, ge=0, le=2**40)
    """For one run."""


@lru_cache(maxsize=256)
def curation_of(settings: str) -> Curation:
    return Curation.model_validate_json(settings)


class GetRun(Request):
    id: Id
    wait: float = Field(default=0, ge=0, le=300)


class StartRun(Request):
    dry_run: bool = False
    """List what would be done, and what the model would be asked. It costs no tokens."""
    model: bool = True
    """False keeps it to the free pass."""
    ids: Ids | None = None
    """Look only at these memories or facts. The model sees them as one case."""
    everything: bool = False
    """Look at all of the space, and not only at what changed since the last run."""
    most_actions: int | None = Field(default=None, ge=1, le=100_000)
    most_tokens: int | None = Field(default=None, ge=0, le=2**40)
    wait: float = Field(default=300, ge=0, le=300)
    """Answer once it has ended, or else after this many seconds."""


class Action(Reply):
    action: ActionName | Literal["ask"]
    ids: list[str]
    """What it acted on."""
    reason: str | None
    actor: str | None
    change: int | None
    """Its change, which has the before and after, and can be undone. Null in a dry run."""


class Run(Reply):
    id: str
    state: JobState
    dry_run: bool
    created_at: datetime
    finished_at: datetime | None
    error: str | None
    notices: list[str]
    tokens: int
    counts: dict[str, int]
    actions: list[Action]
    """The first 1,000. A list of runs leaves them out."""


class Act(Write):
    action: ActionName
    ids: Ids
    """Memories or facts. `mention` takes an entity and then texts, and `propose_merge` two entities."""
    texts: list[Text] = Field(default=[], max_length=20)
    """For `merge` (optional) and `rewrite` the wording; for `split` the parts; for `distil` the pattern, and then any
    principle; for `insight` the insight."""
    kind: Label | None = None
    """For `reclassify`."""


class Undo(Write):
    """Give one of `change`, `run` and `import_id`."""

    change: Seq | None = None
    run: Id | None = None


class Undone(WriteReply):
    dependents: list[int]
    """The later changes that built on what was undone. What rested on it alone has been retracted with it."""


class Reinforce(Request):
    ids: Ids


class FindAttention(Paged):
    state: AttentionState | None = None
    id: Id | None = None


class Attention(Reply):
    item: Fact
    state: AttentionState
    retrievability: float
    last_used_at: datetime


class SelfTest(Reply):
    asked: int
    found: int
    """How many were in the top 10 when asked for by half of their words."""
    missed: list[str]


class Stats(Reply):
    counts: dict[str, int]
    """What holds now, and the changes."""
    duplicates: int
    """The memories that have the words of another; an estimate."""
    open_conflicts: int
    held: int
    without_source: int
    """The memories and facts that rest on no event, other item or imported row."""
    fading: int
    archived: int
    failed_jobs: int
    recall: SelfTest
    examples: dict[str, list[str]]
    """Some ids, for `duplicates`, `fading` and `archived`."""
