"""Brings an index up to a change, from the lists of what each change touched."""

import orjson

from kg import ids, slots
from kg.directory import Directory
from kg.instants import LATEST
from kg.reading.present import version_in
from kg.recall.index import SpaceIndex
from kg.records import Touched
from kg.stores.base import Run

_CHANGES_A_STEP = 20
_ITEMS_A_STEP = 2000
_MOST_HANDED = 16


def hand_over(index: SpaceIndex, seq: int, touched: Touched) -> None:
    """A change that comes straight from its writer need not be read from the graph."""
    if index.seq < seq <= index.seq + _MOST_HANDED:
        index.handed[seq] = touched


def take_handed(index: SpaceIndex) -> bool:
    """Take in the next change, if it has been handed over. Hold the index's lock."""
    for seq in [each for each in index.handed.copy() if each <= index.seq]:
        del index.handed[seq]
    if (touched := index.handed.get(index.seq + 1)) is None:
        return False
    index.apply(touched)
    index.seq += 1
    del index.handed[index.seq]
    return True


def catch_up(index: SpaceIndex, run: Run, seq: int) -> None:
    space, count = index.space, _CHANGES_A_STEP
    while index.seq < seq:
        with index.lock:
            if take_handed(index):
                continue
            after, before = slots.of_change(space, index.seq), slots.of_change(space, seq + 1)
            changes = run("reads/touched", after=after, before=before, limit=count)
            lists = [orjson.loads(change["touched"]) for change in changes]
            entity_ids, item_ids = (
                list(dict.fromkeys(each for some in lists for each in some[part])) for part in (0, 1)
            )
            directory = Directory(run, space, LATEST)
            directory.load(entity_ids)
            index.apply(Touched([directory[each] for each in entity_ids], [], []))
            for first in range(0, len(item_ids), _ITEMS_A_STEP):
                rows = run("reads/items", uids=[f"{space}/{each}" for each in item_ids[first : first + _ITEMS_A_STEP]])
                versions = sorted(
                    (version_in(row, directory) for row in rows if "marks" in row["node"]), key=lambda each: each.id
                )
                events = sorted((row["node"] for row in rows if "occurred_at" in row["node"]), key=_arrival)
                index.apply(Touched([], versions, events))
            index.seq = changes[-1]["seq"] if changes else max(seq, index.seq)
        # Small changes are read many at a time.
        count = min(1000, 2 * count) if len(item_ids) < _ITEMS_A_STEP else _CHANGES_A_STEP


def _arrival(event: dict[str, str]) -> str:
    return event["key"].rpartition(f"/{ids.EVENT}_")[2]
