"""The journal: every change, with who made it, why, and what it did."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import orjson

from kg import ids, instants, slots, spreadsheet
from kg.engine import Call
from kg.errors import Invalid, NotFound
from kg.reading import items, present
from kg.reading.snapshot import Snapshot
from kg.records import present as without_nulls
from kg.schemas import replies
from kg.schemas.audit import ChangeInFull, Document, ExportJournal
from kg.schemas.reads import ChangeFilter, FindChanges, GetChange, Read
from kg.stores.base import Row

ChangePage = replies.Page[replies.Change]
MOST_EXPORTED = 50_000
_BATCH = 500
_MOST_SHOWN = 200
_MOST_IN_A_CELL = 20


def _entity_changes(snapshot: Snapshot, name: str) -> set[int]:
    entity = snapshot.entity(name, "entity")
    rows = snapshot.run(
        "reads/entity_changes", ids=entity.member_ids(snapshot.known_at) if entity else [], space=snapshot.space
    )
    numbers = {row[name] for row in rows for name in ("change", "retracted_in") if row.get(name)}
    numbers.update(ids.change_of(row["id"]) for row in rows if row.get("id"))
    return numbers | {turn["seq"] for row in rows for turn in orjson.loads(row.get("turns") or "[]")}


def _changes(snapshot: Snapshot, wanted: ChangeFilter, newest_first: bool, after: int, batch: int) -> Iterator[Row]:
    space = snapshot.space
    filters = {
        "known_at": snapshot.known_at,
        "since_at": snapshot.instant(wanted.since, "since", instants.EARLIEST),
        "until_at": snapshot.instant(wanted.until, "until", instants.LATEST),
        "actor": wanted.actor,
        "cause": wanted.cause,
    }
    bounds = {"after": slots.of_change(space, after), "before": f"{space}/{ids.LAST}"}
    moving = "before" if newest_first else "after"
    if snapshot.position:
        bounds[moving] = (min if newest_first else max)(snapshot.position, bounds[moving])
    if wanted.entity is not None:
        uids = (
            slots.of_change(space, seq)
            for seq in sorted(_entity_changes(snapshot, wanted.entity), reverse=newest_first)
        )
        within = iter([uid for uid in uids if bounds["after"] < uid < bounds["before"]])
        while some := list(islice(within, batch)):
            nodes = (without_nulls(row["node"]) for row in snapshot.run("reads/changes_among", uids=some, **filters))
            yield from sorted(nodes, key=lambda node: node["seq"], reverse=newest_first)
        return
    query = f"reads/changes_{'newest' if newest_first else 'oldest'}_first"
    while True:
        rows = snapshot.run(query, limit=batch, **bounds, **filters)
        yield from (without_nulls(row["node"]) for row in rows)
        if len(rows) < batch:
            return
        bounds[moving] = rows[-1]["node"]["uid"]


def find_changes(call: Call, request: FindChanges) -> ChangePage:
    """Follow the change feed: every write, with who made it, why, and what it did."""
    snapshot = Snapshot(call, request)
    found: Iterable[Row]
    if request.idempotency_key is not None:
        rows = snapshot.run(
            "reads/change_by_idempotency_key", idempotency=slots.of_idempotency_key(call.space, request.idempotency_key)
        )
        found = (row["node"] for row in rows if row["node"]["recorded_at"] <= snapshot.known_at)
    else:
        found = _changes(snapshot, request, request.order == "newest", request.after, request.limit + 1)
    nodes, cursor = snapshot.page(((node["uid"], node) for node in found), request.limit)
    return ChangePage(items=[present.change(node) for node in nodes], next=cursor, **snapshot.times())


def get_change(call: Call, request: GetChange) -> ChangeInFull:
    """Get one change, with what it recorded and the versions before and after it."""
    latest = Snapshot(call, Read())
    rows = (
        latest.run("reads/change_in_full", uid=slots.of_change(call.space, request.seq), limit=_MOST_SHOWN + 1)
        if request.seq <= latest.head.seq
        else []
    )
    if not rows:
        raise NotFound(f"this space has no change {request.seq}")
    node, recorded = rows[0]["node"], rows[0]["recorded"]
    change, at = present.change(node), node["recorded_at"]
    touched = orjson.loads(node["touched"])[1]
    # Those that it replaced are the older ones, and come last in the list.
    made, older = (
        [
            each
            for each in touched
            if each[:2] in ("k_", "m_")
            and ids.could_be_ours(each, each[0])
            and (ids.change_of(each) == request.seq) == new
        ]
        for new in (True, False)
    )
    lists = [made, older, recorded, change.retracted]
    found: dict[str, Any] = items.fetch(
        latest.run,
        call.space,
        latest.directory.as_known(at),
        at,
        [each for some in lists for each in some[:_MOST_SHOWN]],
    )
    after, before, recorded, retracted = (
        [found[each] for each in some[:_MOST_SHOWN] if each in found] for some in lists
    )
    # A claim is shown as it stands today, so that it is plain whether it can still be taken back.
    now: dict[str, Any] = items.fetch_in(latest, [each.id for each in recorded])
    # One that still stands was amended: it is shown as it was, and as it became.
    amended = [version for version in before if not version.recorded_to]
    former: dict[str, Any] = items.fetch(
        latest.run, call.space, latest.directory.as_known(at - 1), at, [each.id for each in amended]
    )
    return ChangeInFull(
        change=change,
        before=[former.get(version.id, version) for version in before],
        after=after + amended,
        recorded=[now[each] for each in sorted(now)],
        retracted=retracted,
        truncated=any(len(some) > _MOST_SHOWN for some in lists),
    )


def export_journal(call: Call, request: ExportJournal) -> Document:
    """Give the journal as CSV, oldest first."""
    snapshot, text = Snapshot(call, request), io.StringIO()
    nodes = list(islice(_changes(snapshot, request, False, 0, _BATCH), MOST_EXPORTED + 1))
    if len(nodes) > MOST_EXPORTED:
        raise Invalid("since", f"more than {MOST_EXPORTED:,} changes match; export them a period at a time")
    writer = csv.writer(text)
    writer.writerow(
        ["seq", "recorded_at", "operation", "causes", "actor", "key", "reason", "opened", "closed", "retracted", "hash"]
    )
    for first in range(0, len(nodes), _BATCH):
        changes = [present.change(node) for node in nodes[first : first + _BATCH]]
        shown = [
            each for change in changes for listed in (change.opened, change.closed) for each in listed[:_MOST_IN_A_CELL]
        ]
        facts: dict[str, Any] = items.fetch_in(snapshot, list(set(shown)))

        def cell(item_ids: list[str], facts: dict[str, Any] = facts) -> str:
            lines = [
                f"{facts[each].text[:500]} ({facts[each].period})"
                for each in item_ids[:_MOST_IN_A_CELL]
                if each in facts
            ]
            return "\n".join(lines + [f"and {len(item_ids) - len(lines)} more"] * (len(item_ids) > len(lines)))

        for change in changes:
            who = [change.operation, " ".join(change.causes), change.actor, change.key, change.reason]
            what = [cell(change.opened), cell(change.closed), " ".join(change.retracted[:100]), change.hash]
            writer.writerow(map(spreadsheet.inert, [change.seq, change.recorded_at.isoformat(), *who, *what]))
    return Document(
        name=f"{call.space}-journal.csv", media_type="text/csv", text=spreadsheet.BYTE_ORDER_MARK + text.getvalue()
    )
