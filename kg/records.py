"""The graph's nodes as the engine holds them, and as the stores do. See docs/graph-model.md."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple, TypedDict

import orjson

from kg import chain, ids, instants
from kg.stores.base import Row
from kg.time_rules import DAWN, FOREVER, Mode, Statement

About = Literal["knowledge", "memory", "entity", "merge", "amendment", "judgement", "link"]
ClaimStatus = Literal["live", "held", "retracted", "rejected"]
# The cause of what the curator makes. It rests on all of its sources at once.
CURATED = "curation"
VersionType = Literal["knowledge", "memory"]


def to_json(value: Any) -> str:
    return orjson.dumps(value).decode()


def present(row: Row) -> Row:
    return {key: value for key, value in row.items() if value is not None}


def as_known(history: Sequence[Any], known_at: int) -> int:
    """Which entry of a history stood at that time; -1 if none did."""
    position = len(history) - 1
    while position >= 0 and history[position]["at"] > known_at:
        position -= 1
    return position


@dataclass(slots=True)
class Head:
    """A space's settings and its last committed change."""

    name: str
    # Tells this space from an earlier one of the same name.
    birth: str
    time_zone: str
    created_at: int
    seq: int
    hash: str
    # The last changes that declared a predicate, and that added a name.
    declared_seq: int
    named_seq: int
    recorded_at: int | None = None
    rewritten_seq: int = 0  # The last erasure or repair.
    presets: str = "{}"  # JSON
    served_days: int = 30
    ingestion: str = "{}"  # JSON
    curation: str = "{}"  # JSON
    # When the last run started, and the record times up to which its two passes have looked.
    curated_at: int | None = None
    curated_to: int | None = None
    model_curated_to: int | None = None
    # The day, counted from 1970, of the last call of a language model, and the tokens spent that day.
    spent_day: int = 0
    spent_tokens: int = 0

    def spent_on(self, instant: int) -> int:
        return self.spent_tokens if self.spent_day == instant // instants.DAY else 0

    @classmethod
    def from_row(cls, row: Row) -> "Head":
        return cls(**{key: row[key] for key in cls.__dataclass_fields__ if key in row})


@dataclass(slots=True, eq=False)
class Claim:
    """One thing that was asserted, as it was said."""

    # The properties of its node that the hash covers.
    CONTENT: ClassVar = (
        *("id", "about", "mode", "subject", "predicate", "object", "value", "text"),
        *("valid_from", "valid_to", "target", "details", "recorded_from"),
    )

    id: str
    about: About
    recorded_from: int
    mode: Mode = "observe"
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    value: str | None = None  # JSON
    text: str | None = None
    valid_from: int | None = None
    valid_to: int | None = None
    target: str | None = None  # The claim that this one amends, closes or judges.
    details: Row = field(default_factory=dict)
    # Each later change of its status, with the time and number of the change whose hash covers it.
    turns: list[Row] = field(default_factory=list)
    # The rest follows from the ledger and is outside the hash.
    page: str | None = None
    amended: Row = field(default_factory=dict)
    # The claims with several successors that this one is, or descends from, each with its open conflict or "".
    forks: dict[str, str] = field(default_factory=dict)
    # The judgements that it may conflict with another memory, each with its open conflict or "".
    doubts: dict[str, str] = field(default_factory=dict)
    followed: bool = False  # Whether some claim was concluded from it.
    version_ids: Sequence[str] = ()  # The standing versions that it supports, when loaded for a write.

    @property
    def status(self) -> ClaimStatus:
        status: ClaimStatus = self.turns[-1]["status"] if self.turns else "held" if "held" in self.details else "live"
        return status

    @property
    def live(self) -> bool:
        return self.status == "live"

    @property
    def recorded_to(self) -> int | None:
        """Since when it has not counted."""
        return None if self.live else self.turns[-1]["at"] if self.turns else self.recorded_from

    def as_known(self, known_at: int) -> "Claim":
        return replace(self, turns=self.turns[: as_known(self.turns, known_at) + 1]) if self.turns else self

    @property
    def asserts(self) -> bool:
        return self.mode in ("observe", "correct")

    @property
    def attributes(self) -> Row:
        return self.details | self.amended if self.amended else self.details

    def statement(self, value: str | None) -> Statement:
        end = FOREVER if self.valid_to is None else self.valid_to
        start = end if self.mode == "end" else DAWN if self.valid_from is None else self.valid_from
        return Statement(self.mode, value, start, end)

    def content(self) -> Row:
        content = {name: value for name in self.CONTENT if (value := getattr(self, name)) is not None}
        return (
            content | {"details": to_json(content["details"])}
            if content["details"]
            else present(content | {"details": None})
        )

    def derived(self) -> Row:
        live = self.live
        return {
            "turns": to_json(self.turns) if self.turns else None,
            "status": None if live else self.status,
            "recorded_to": self.recorded_to,
            "decided_at": self.turns[0]["at"] if self.turns and "held" in self.details else None,
            "page": self.page if live else None,
            "doubts": to_json(self.doubts) if self.doubts else None,
            "followed": self.followed or None,
            "amended": to_json(self.amended) if self.amended else None,
            "forks": to_json(self.forks) if self.forks else None,
        }

    @classmethod
    def from_row(cls, row: Row, version_ids: Sequence[str] = ()) -> "Claim":
        get = row.get
        return cls(
            row["id"],
            row["about"],
            row["recorded_from"],
            row["mode"],
            get("subject"),
            get("predicate"),
            get("object"),
            get("value"),
            get("text"),
            get("valid_from"),
            get("valid_to"),
            get("target"),
            orjson.loads(get("details", "{}")),
            orjson.loads(get("turns", "[]")),
            get("page"),
            orjson.loads(get("amended", "{}")),
            orjson.loads(get("forks", "{}")),
            orjson.loads(get("doubts", "{}")),
            get("followed", False),
            version_ids,
        )


def sealed(space: str, content: Row) -> Row:
    """The node for a piece of the ledger: its content, where it is filed, and its salted digest."""
    salt = chain.new_salt()
    return content | {
        "space": space,
        "uid": f"{space}/{content['id']}",
        "salt": salt,
        "digest": chain.digest(salt, content),
    }


@dataclass(slots=True, eq=False)
class Version:
    """A longest stretch in which a slot had one value, as believed for one period of record time."""

    id: str
    type: VersionType
    fact: str  # The same for all versions of one subject, predicate and value.
    valid_from: int
    valid_to: int | None
    recorded_from: int
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    value: str | None = None  # JSON
    text: str | None = None
    topic: str | None = None
    # What can change without making a new version (tags, confidence, conflicts, ...), each entry with its record time.
    marks: list[Row] = field(default_factory=list)
    recorded_to: int | None = None
    # Set while its predicate is undeclared: versions that share it contest each other where they overlap.
    rivalry: str | None = None
    # The (type, target id) of its open edges, when loaded for a write.
    links: set[tuple[str, str]] = field(default_factory=set)

    @property
    def end(self) -> int:
        return FOREVER if self.valid_to is None else self.valid_to

    @property
    def key(self) -> str:
        """Orders the versions of each subject and predicate, or topic, by their start."""
        return f"{self.fact.rpartition('/')[0]}/{self.position}"

    @property
    def fact_key(self) -> str:
        """Keeps the versions of one fact together."""
        return f"{self.fact}/{self.id}"

    @property
    def position(self) -> str:
        return f"{ids.sortable_time(self.valid_from)}/{self.id}"

    @property
    def supporters(self) -> list[str]:
        return sorted(claim_id for kind, claim_id in self.links if kind == "SUPPORTED_BY")

    def holds(self, valid_at: int, known_at: int) -> bool:
        stands = self.recorded_from <= known_at and (self.recorded_to is None or known_at < self.recorded_to)
        return stands and self.valid_from <= valid_at < self.end

    @classmethod
    def from_row(cls, row: Row) -> "Version":
        get = row.get
        return cls(
            row["id"],
            "knowledge" if "predicate" in row else "memory",
            row["fact_key"].rpartition("/")[0],
            row["valid_from"],
            get("valid_to"),
            row["recorded_from"],
            get("subject"),
            get("predicate"),
            get("object"),
            get("value"),
            get("text"),
            get("topic"),
            orjson.loads(row["marks"]),
            get("recorded_to"),
            get("rivalry"),
        )


class EntityState(TypedDict, total=False):
    at: int
    name: str
    kind: str
    # What finds this very node, as opposed to the entity that it is merged into.
    own_names: list[str]
    own_keys: list[str]
    merged_into: str
    # The rest is on the entity that stands for a merged group, and covers the whole group.
    members: list[str]
    aliases: list[str]
    keys: list[str]
    periods: list[list[Any]]  # valid_from, its label, valid_to, its label


@dataclass(slots=True, eq=False)
class Entity:
    """A lasting identity. Until a claim says more it has the name it was first given, and has always existed."""

    id: str
    first_name: str
    recorded_from: int
    states: list[EntityState] = field(default_factory=list)

    def state(self, known_at: int) -> EntityState:
        if self.states and (position := as_known(self.states, known_at)) >= 0:
            return self.states[position]
        return {"at": self.recorded_from, "name": self.first_name}

    def name(self, known_at: int) -> str:
        return self.state(known_at)["name"] if self.states else self.first_name

    def root_id(self, known_at: int) -> str:
        return self.state(known_at).get("merged_into", self.id) if self.states else self.id

    def member_ids(self, known_at: int) -> list[str]:
        return [self.id, *self.state(known_at).get("members", ())]

    def periods(self, known_at: int) -> list[list[Any]]:
        return self.state(known_at).get("periods", [[None, None, None, None]])

    def exists(self, valid_at: int, known_at: int) -> bool:
        return any(
            (start is None or start <= valid_at) and (end is None or valid_at < end)
            for start, _, end, _ in self.periods(known_at)
        )

    @classmethod
    def from_row(cls, row: Row) -> "Entity":
        states = row.get("states")
        return cls(row["id"], row["first_name"], row["birth"], orjson.loads(states) if states else [])


class Touched(NamedTuple):
    """What a change made or altered, for a search index to take in."""

    entities: list[Entity]
    versions: list[Version]
    events: list[Row]  # A retracted one has only its id and record period.

    @property
    def size(self) -> int:
        return len(self.entities) + len(self.versions) + len(self.events)
