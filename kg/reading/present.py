"""Turns records into replies, as they were known at the directory's time and no later."""

from datetime import datetime
from typing import Any

import orjson

from kg import ids, instants
from kg.directory import Directory
from kg.records import Claim, Entity, Version, as_known
from kg.schemas import replies
from kg.stores.base import Row

DEFAULT_KINDS = {"knowledge": "fact", "memory": "note"}
DEFAULT_CONFIDENCE = 1.0
DEFAULT_IMPORTANCE = 0.5
_PRECISIONS = {4: "year", 7: "month", 10: "day"}
_SHOWN_APART = frozenset(
    {"from_label", "to_label", "sources", "source_class", "source_time", "cause", "origin", "held", "quote"}
)
_HOW_TO_SETTLE = {
    "rival_values": "Retract the wrong claim with POST /retractions, or write a `correct` or `void` over the period.",
    "end_at_start": "The end has no effect. Retract it with POST /retractions, or `void` the value if it never held.",
    "rival_successors": "Retract one successor with POST /retractions, or write one that supersedes them all.",
    "rival_memories": 'POST /resolutions with {{"ids": ["{id}"], "keep": "newer"}} if the newer memory replaces the '
    'older, with "both" if both hold, or with "older" if the newer is wrong.',
    "undeclared_predicate": 'PUT /predicates/{predicate} with {{"cardinality": "one"}} if a new value replaces the '
    'old, or with "many" if both can hold.',
}


def _closed_by(recorded_to: int | None, known_at: int) -> datetime | None:
    return None if recorded_to is None or recorded_to > known_at else instants.to_datetime(recorded_to)


def _valid(start: int | None, start_label: str | None, end: int | None, end_label: str | None) -> dict[str, Any]:
    return {
        "valid_from": instants.to_optional_datetime(start),
        "valid_to": instants.to_optional_datetime(end),
        "valid_from_precision": None if start is None else _PRECISIONS.get(len(start_label or ""), "instant"),
        "valid_to_precision": None if end is None else _PRECISIONS.get(len(end_label or ""), "instant"),
        "period": instants.describe(start, start_label, end, end_label),
    }


def sentence(version: Version, directory: Directory) -> str:
    if version.subject is None or version.predicate is None:
        return version.text or ""
    if version.object:
        value = directory[version.object].name(directory.known_at)
    else:
        value = orjson.loads(version.value) if version.value and version.value[0] == '"' else str(version.value)
    return f"{directory[version.subject].name(directory.known_at)} {version.predicate.replace('_', ' ')} {value}"


def marks(version: Version, known_at: int) -> Row:
    return version.marks[max(0, as_known(version.marks, known_at))]


def fact(version: Version, directory: Directory) -> replies.Knowledge | replies.Memory:
    known_at = directory.known_at
    mark = marks(version, known_at).get
    fields = _valid(version.valid_from, mark("from_label"), version.valid_to, mark("to_label"))
    fields.update(
        id=version.id,
        recorded_from=instants.to_datetime(version.recorded_from),
        recorded_to=_closed_by(version.recorded_to, known_at),
        text=mark("text") or sentence(version, directory),
        kind=mark("kind", DEFAULT_KINDS[version.type]),
        tags=mark("tags", ()),
        confidence=mark("confidence", DEFAULT_CONFIDENCE),
        importance=mark("importance", DEFAULT_IMPORTANCE),
        metadata=mark("metadata", {}),
        pinned=mark("pinned", False),
        contested=bool(mark("conflicts")),
        conflicts=sorted(mark("conflicts", {}).values()),
    )
    if version.subject is None:
        return replies.Memory(topic=version.topic, trusted=not mark("untrusted"), **fields)
    return replies.Knowledge(
        subject=directory[version.subject].name(known_at),
        subject_id=version.subject,
        predicate=version.predicate or "",
        object=version.object and directory[version.object].name(known_at),
        object_id=version.object,
        value=version.value and orjson.loads(version.value),
        **fields,
    )


def version_in(row: Row, directory: Directory) -> Version:
    """The version in a row of `cypher/parts/version.cypher`. Its entities go into the directory."""
    for each in row["entities"]:
        directory.adopt(each)
    return Version.from_row(row["node"])


def entity(record: Entity, directory: Directory, valid_at: int) -> replies.Entity:
    state = record.state(directory.known_at)
    root = directory.root(record)
    periods = root.periods(directory.known_at)
    begun = [period for period in periods if period[0] is None or period[0] <= valid_at]
    shown = _valid(*(begun[-1] if begun else periods[0] if periods else [None] * 4))
    return replies.Entity(
        id=record.id,
        name=state["name"],
        kind=state.get("kind"),
        aliases=state.get("aliases", []),
        keys=state.get("keys", state.get("own_keys", [])),
        periods=[
            replies.Existence(
                valid_from=instants.to_optional_datetime(start), valid_to=instants.to_optional_datetime(end)
            )
            for start, _, end, _ in periods
        ],
        exists=root.exists(valid_at, directory.known_at),
        merged_into=state.get("merged_into"),
        members=state.get("members", []),
        recorded_from=instants.to_datetime(state["at"]),
        recorded_to=None,
        **(shown if periods else shown | {"period": "never"}),
    )


def claim(record: Claim, directory: Directory) -> replies.Claim:
    record = record.as_known(directory.known_at)
    details, decided = record.details, {turn["status"] == "live": turn["seq"] for turn in record.turns}
    return replies.Claim(
        id=record.id,
        about=record.about,
        mode=record.mode,
        subject=record.subject and directory[record.subject].name(directory.known_at),
        predicate=record.predicate,
        object=record.object and directory[record.object].name(directory.known_at),
        value=record.value and orjson.loads(record.value),
        text=record.text,
        target=record.target,
        sources=details.get("sources", []),
        source_class=details.get("source_class", "import" if "origin" in details else "agent"),
        cause=details.get("cause", "caller"),
        origin=details.get("origin"),
        attributes={key: value for key, value in details.items() if key not in _SHOWN_APART},
        change=ids.change_of(record.id),
        recorded_from=instants.to_datetime(record.recorded_from),
        recorded_to=instants.to_optional_datetime(record.recorded_to),
        status=record.status,
        held=details.get("held"),
        quote=details.get("quote"),
        retracted_in=None if record.live else decided.get(False),
        approved_in=decided.get(True),
        **_valid(record.valid_from, details.get("from_label"), record.valid_to, details.get("to_label")),
    )


def event(node: Row, known_at: int) -> replies.Event:
    details, retracted_at = orjson.loads(node["details"]), _closed_by(node.get("recorded_to"), known_at)
    return replies.Event(
        id=node["id"],
        text=node["text"],
        role=node.get("role"),
        author=node.get("author"),
        session=node.get("session"),
        occurred_at=instants.to_datetime(node["occurred_at"]),
        utc_offset_minutes=node["utc_offset_minutes"],
        tags=details.get("tags", []),
        metadata=details.get("metadata", {}),
        entity_ids=details.get("mentions", []),
        source_class=details["source_class"],
        trusted=not details.get("untrusted"),
        change=node["change"],
        recorded_from=instants.to_datetime(node["recorded_from"]),
        recorded_to=retracted_at,
        retracted_in=retracted_at and node["retracted_in"],
    )


def conflict(node: Row, directory: Directory) -> replies.Conflict:
    return replies.Conflict(
        id=node["id"],
        kind=node["kind"],
        subject=directory[node["subject"]].name(directory.known_at) if "subject" in node else None,
        predicate=node.get("predicate"),
        claims=node["claims"],
        settle=_HOW_TO_SETTLE[node["kind"]].format(predicate=node.get("predicate"), id=node["id"]),
        recorded_from=instants.to_datetime(node["recorded_from"]),
        recorded_to=_closed_by(node.get("recorded_to"), directory.known_at),
    )


def change(node: Row) -> replies.Change:
    outcome = orjson.loads(node.get("outcome", "{}"))
    return replies.Change(
        recorded_at=instants.to_datetime(node["recorded_at"]),
        imported_at=instants.to_optional_datetime(node.get("imported_at")),
        actor=node.get("actor"),
        causes=list(dict.fromkeys([node["cause"], *(node.get("causes") or ())])),
        reason=node.get("reason"),
        **{field: node[field] for field in ("seq", "operation", "key", "cause", "hash", "previous_hash")},
        **{field: outcome.get(field, []) for field in ("ids", "retracted", "opened", "closed", "conflicts")},
    )
