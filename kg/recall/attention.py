"""How retrievable each memory and fact is. It is kept apart from the ledger, and bears only on ranking and packs."""

import time
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kg import ids, instants, slots
from kg.engine import Call, Engine
from kg.recall.index import SpaceIndex
from kg.records import Head
from kg.schemas.curation import curation_of
from kg.writing.uses import use_row

FADING_BELOW, ARCHIVED_BELOW = 0.5, 0.1
# Using what is still this fresh would change next to nothing, and is not written down.
_FRESH = 0.9
_STEPS_A_HALF_LIFE = 1000
_GROWTH = 2.0
_REFRESH_SECONDS = 5.0
# Another process writes its uses a little after it makes them.
_OVERLAP = 60_000_000


def retrievability(index: SpaceIndex, head: Head, now: int, entries: Any = slice(None)) -> NDArray[np.float32]:
    """From 1 down towards 0, for the given entries or for all."""
    settings, column = curation_of(head.curation), index.entries
    decays = column["decays"][entries] & settings.decay
    age = np.maximum(now - column["used_at"][entries], 0).astype(np.float32) / np.float32(
        settings.half_life_days * instants.DAY
    )
    lasting = (np.float32(0.5) + column["importance"][entries]) * (1 + column["strength"][entries])
    return np.where(decays, np.exp2(-age / lasting), np.float32(1))


def archived(index: SpaceIndex, head: Head) -> NDArray[np.bool_]:
    return np.asarray(index.entries["archived"] & index.entries["decays"] & curation_of(head.curation).decay)


def neglect(index: SpaceIndex, head: Head, now: int) -> NDArray[np.float32]:
    """What each entry has lost, from 0 to 2. It moves so slowly that it is kept between searches."""
    moment = head.curation, now // (curation_of(head.curation).half_life_days * instants.DAY / _STEPS_A_HALF_LIFE)
    if moment != index.neglect_as_of:
        index.neglect_as_of = moment
        index.entries["neglect"][:] = np.nan
    if len(stale := np.flatnonzero(np.isnan(lost := index.entries["neglect"]))):
        lost[stale] = 1 - retrievability(index, head, now, stale) + archived(index, head)[stale]
    return lost


def refresh(engine: Engine, index: SpaceIndex, at_once: bool = False) -> None:
    """Take in what has been written about the space's items since the last look, by any process."""
    if at_once or time.monotonic() - index.attended_at > _REFRESH_SECONDS:
        index.attended_at, bounds = time.monotonic(), slots.under(index.space)
        if index.uses:
            bounds["after"] += ids.sortable_time(index.last_use - _OVERLAP)
        rows = engine.store.read("curation/uses", **bounds)
        with index.lock:
            index.attend(row["node"] for row in rows)


def note_use(call: Call, head: Head, item_ids: Iterable[str], reinforced: bool = False) -> None:
    """A use counts for more the more the item had faded, so asking again and again adds little."""
    index, now = call.engine.recall.index(head), call.engine.clock()
    with index.lock:
        entries = [entry for each in item_ids if (entry := index.latest_entry(each)) is not None]
        column = index.entries
        rows = [
            use_row(
                head.name,
                index.ids[entry],
                now,
                used_at=now,
                strength=float(column["strength"][entry]) + _GROWTH * (1 - level) + reinforced,
            )
            for entry, level in zip(entries, retrievability(index, head, now, entries).tolist(), strict=True)
            if reinforced or level < _FRESH or column["archived"][entry]
        ]
        index.attend(rows)
    call.engine.recall.served.note_uses(rows)
