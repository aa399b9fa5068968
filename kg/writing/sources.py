"""A text that claims are read from, and a claim as its reader proposes it."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from kg import dates, instants
from kg.instants import DAY, Moment
from kg.names import fold_name, literal
from kg.prose.statements import USER, Statement
from kg.records import Claim, Head
from kg.schemas.ingestion import ingestion_of
from kg.stores.base import Row

# `corrected`: this was the value all along. `mistaken`: this value never held.
Change = Literal["holds", "ended", "corrected", "mistaken"]
_SCOPE_KEY = re.compile(r"user|customer|client|tenant|account|owner|project|repo|agent|env|team|patient", re.IGNORECASE)
_PERSON_KEY = re.compile(r"(?:user|customer|client|patient|account|tenant)[ _-]?(?:id|name)?", re.IGNORECASE)
_LONGEST_OWNER = 100


def scope_of(details: Row) -> Row:
    """The metadata that say whom or what a text is about."""
    return {key: value for key, value in details.get("metadata", {}).items() if _SCOPE_KEY.search(key)}


def scopes_differ(one: Row, other: Row) -> bool:
    return any(other.get(key, value) != value for key, value in one.items())


def _person_in(scope: Row) -> Row:
    return {key: scope[key] for key in sorted(scope, reverse=True) if _PERSON_KEY.fullmatch(key)}


def _user_of(scope: Row) -> str:
    """The name of a user who has none: each `user_id` is somebody else."""
    return " ".join([USER, *" ".join(map(str, _person_in(scope).values()))[:_LONGEST_OWNER].split()])


@dataclass(slots=True)
class Proposal:
    subject: str | None  # None if it is the speaker, and the speaker has no name.
    predicate: str
    object: str | None
    value: Any
    quote: str
    change: Change = "holds"
    start: Moment | None = None
    end: Moment | None = None
    confidence: float = 1.0
    # Its kind, and who read it. They go into the claim as they are.
    details: Row = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)  # Of its entities, by name.
    announces: bool = False  # The text says that this is news.
    if_known: bool = False  # It is of use only if the value has been claimed before.
    statement: Statement | None = None  # If the rules read it.


@dataclass(slots=True)
class Source:
    id: str
    text: str
    time: int
    offset_minutes: int
    source_class: str
    trusted: bool
    speaker: str | None
    session: str | None = None
    memory: Claim | None = None
    scope: Row = field(default_factory=dict)
    has_entities: bool = False

    @classmethod
    def of_event(cls, node: Row, details: Row | None = None) -> "Source":
        details = details or orjson.loads(node["details"])
        source_class, scope = details["source_class"], scope_of(details)
        speaker = node.get("author") or (_user_of(scope) if source_class == "user" else None)
        return cls(
            node["id"],
            node["text"],
            node["occurred_at"],
            node["utc_offset_minutes"],
            source_class,
            not details.get("untrusted"),
            speaker if source_class not in ("tool", "web") else None,
            node.get("session"),
            scope=scope,
            has_entities=bool(details.get("mentions")),
        )

    @classmethod
    def of_memory(cls, claim: Claim, head: Head) -> "Source":
        details = claim.details
        source_class, author = details.get("source_class", "agent"), details.get("author")
        trusted, time = ingestion_of(head.ingestion).trusts(source_class, author), claim.valid_from or 0
        # A day's margin, since a zone's offset cannot be had at the very ends of the calendar.
        offset = instants.offset_minutes(min(max(time, instants.EARLIEST + DAY), instants.LATEST - DAY), head.time_zone)
        speaker = None if source_class in ("tool", "web") else author
        return cls(
            claim.id,
            claim.text or "",
            time,
            offset,
            source_class,
            trusted,
            speaker,
            memory=claim,
            scope=scope_of(details),
            has_entities=bool(details.get("entities")),
        )

    @staticmethod
    def mentions(node: Row) -> list[str]:
        return list(orjson.loads(node["details"])["mentions"])

    def moment(self, words: str, ahead: bool = False) -> Moment | None:
        return dates.start_in(words, self.time, self.offset_minutes, ahead) if words else None

    @property
    def is_scoped(self) -> bool:
        """Whether the caller has said what a text is about, so that its "the timeout" may not be another's."""
        details = self.memory.details if self.memory else {}
        return bool("topic" in details or details.get("entities") or self.scope)

    def scope_for(self, subject: str | None) -> Row:
        """Whose subject it is. A speaker is the same person in every project, but "the user" is each author's own."""
        if subject == USER and self.memory and self.speaker:
            return self.scope | {"author": fold_name(self.speaker)}
        return _person_in(self.scope) if subject == self.speaker else self.scope

    def _subject_of(self, said: Statement) -> str | None:
        if said.subject == USER and not self.memory:
            return _user_of(self.scope)
        if said.predicate == "current_value" or said.subject == USER:
            return None if self.is_scoped else said.subject
        return None if said.implied and self.has_entities else said.subject or self.speaker

    def propose(self, said: Statement) -> Proposal:
        moment = self.moment(said.when, said.ahead)
        # A date that cannot be read must not turn into "now".
        undatable = said.when and not moment
        return Proposal(
            None if undatable else self._subject_of(said),
            said.predicate,
            said.said if said.is_entity else None,
            None if said.is_entity else literal(said.said),
            said.quote,
            said.change,
            start=moment if said.change == "holds" else None,
            end=moment if said.change == "ended" else None,
            confidence=self.memory.details.get("confidence", 1.0) if self.memory else 1.0,
            details={"cause": "prose"},
            announces=said.announces,
            if_known=said.if_known,
            statement=said,
        )
