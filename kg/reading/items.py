"""Anything, by its id."""

from collections.abc import Mapping, Sequence

from kg import ids
from kg.directory import Directory
from kg.engine import Call
from kg.errors import NotFound
from kg.reading import present
from kg.reading.snapshot import Snapshot
from kg.records import Claim, Version
from kg.schemas import replies
from kg.schemas.fields import MOST_ITEMS
from kg.schemas.reads import GetItem
from kg.stores.base import Row, Run

_NONE: Mapping[str, Row] = {}


def fetch(
    run: Run,
    space: str,
    directory: Directory,
    valid_at: int,
    item_ids: Sequence[str],
    at_hand: Mapping[str, Row] = _NONE,
) -> dict[str, replies.Item]:
    """Those of the items that were known at the directory's time. The rows at hand are not fetched again."""
    known_at = directory.known_at
    found: dict[str, replies.Item] = {}
    rows = [at_hand[each] for each in item_ids if each in at_hand]
    if missing := [f"{space}/{each}" for each in item_ids if each not in at_hand]:
        rows += run("reads/items", uids=missing)
    rows = [row for row in rows if row["node"]["recorded_from"] <= known_at]
    versions = [present.version_in(row, directory) for row in rows if "marks" in row["node"]]
    claims = [Claim.from_row(row["node"]) for row in rows if "about" in row["node"]]
    directory.load(each for claim in claims for each in (claim.subject, claim.object))
    found |= {version.id: present.fact(version, directory) for version in versions}
    found |= {claim.id: present.claim(claim, directory) for claim in claims}
    found |= {row["node"]["id"]: present.event(row["node"], known_at) for row in rows if "occurred_at" in row["node"]}

    rest = [each for each in item_ids if each not in found]
    directory.load(each for each in rest if ids.has_prefix(each, ids.ENTITY))
    for entity in filter(None, map(directory.with_id, rest)):
        found[entity.id] = present.entity(entity, directory, valid_at)
    if conflicts := [f"{space}/{each}" for each in rest if ids.has_prefix(each, ids.CONFLICT)]:
        for row in run("reads/conflicts_by_id", uids=conflicts):
            if row["node"]["recorded_from"] <= known_at:
                found[row["node"]["id"]] = present.conflict(row["node"], directory)
    return found


def fetch_in(snapshot: Snapshot, item_ids: Sequence[str]) -> dict[str, replies.Item]:
    return fetch(snapshot.run, snapshot.space, snapshot.directory, snapshot.valid_at, item_ids, snapshot.at_hand)


def fetch_one(snapshot: Snapshot, item_id: str) -> replies.Item:
    if item := fetch_in(snapshot, [item_id]).get(item_id):
        return item
    raise NotFound(f"nothing with the id {item_id!r} was known in this space at that time")


def supported_versions(snapshot: Snapshot, claim_id: str) -> list[Version]:
    rows = snapshot.run(
        "reads/supported_versions", uids=snapshot.uids([claim_id]), known_at=snapshot.known_at, limit=MOST_ITEMS
    )
    return [present.version_in(row, snapshot.directory) for row in rows]


def get_item(call: Call, request: GetItem) -> replies.Found:
    """Get a version, claim, event, entity or conflict by its id."""
    snapshot = Snapshot(call, request)
    item, times = fetch_one(snapshot, request.id), snapshot.times()
    versions = supported_versions(snapshot, item.id) if item.type == "claim" else []
    holds = item.recorded_to is None
    if item.type == "claim" and item.about in ("knowledge", "memory"):
        holds = any(version.holds(snapshot.valid_at, snapshot.known_at) for version in versions)
    elif item.type == "entity":
        holds = item.exists
    elif item.type == "event":
        holds = holds and item.occurred_at <= times["valid_at"]
    elif isinstance(item, replies.Believed) and item.valid_from:
        holds = (
            holds
            and item.valid_from <= times["valid_at"]
            and not (item.valid_to and item.valid_to <= times["valid_at"])
        )
    facts = [present.fact(version, snapshot.directory) for version in versions]
    return replies.Found(item=item, versions=facts, holds=holds, **times)
