"""The health report."""

import random

import numpy as np

from kg import slots
from kg.curation.attending import States
from kg.engine import Call
from kg.reading import items
from kg.reading.snapshot import Snapshot
from kg.recall.index import ENTITY, MEMORY, TYPES
from kg.recall.search import search_in, text_of
from kg.schemas.curation import SelfTest, Stats
from kg.schemas.fields import Request
from kg.schemas.reads import Read
from kg.schemas.recall import Search

_ASKED, _EXAMPLES = 20, 10
_MOST_WORDS = 40


def _self_test(call: Call, snapshot: Snapshot, item_ids: list[str]) -> SelfTest:
    missed, found = [], items.fetch_in(snapshot, item_ids)
    texts = {each: text_of(item) for each, item in found.items() if text_of(item).strip()}
    for item_id, text in texts.items():
        words = text.split()[:_MOST_WORDS]
        query = " ".join(sorted(words, key=len, reverse=True)[: max(3, len(words) // 2)])[:1000]
        hits = search_in(call, snapshot, Search(query=query), time_given=True)["items"]
        missed += [item_id] * all(hit.id != item_id and hit.text != text for hit in hits)
    return SelfTest(asked=len(texts), found=len(texts) - len(missed), missed=missed)


def get_stats(call: Call, request: Request) -> Stats:
    """Report on the space's health, with a test of recall on its own content."""
    snapshot = Snapshot(call, Read())
    states, bounds = States(call, snapshot), slots.under(call.space)
    index, size = states.index, len(states.levels)
    with index.lock:
        types, holds = index.entries["type"][:size], index.holding(snapshot.valid_at, snapshot.known_at)[:size]
        memories = np.flatnonzero(holds & (types == MEMORY))
        rows = index.entries["first_row"][memories]
        lengths, specifics = index.rows["length"][rows].astype(np.int64), index.entries["specifics"][memories]
    terms = np.array([hash(index.terms_of(row)) for row in rows.tolist()], np.int64)
    prints = np.stack([terms, lengths, specifics], axis=1)
    repeated = np.delete(memories, np.unique(prints, axis=0, return_index=True)[1])
    listed = {name: np.flatnonzero(states.masks[name] & states.beliefs) for name in ("fading", "archived")} | {
        "duplicates": repeated
    }
    askable = np.flatnonzero(holds & (types != ENTITY)).tolist()
    asked = random.Random(snapshot.head.seq).sample(askable, min(_ASKED, len(askable)))
    sourceless = (
        snapshot.run(f"curation/without_source:{label}", valid_at=snapshot.valid_at, **bounds)
        for label in ("Knowledge", "Memory")
    )
    return Stats(
        counts={name: int((holds & (types == number)).sum()) for number, name in enumerate(TYPES)}
        | {"change": snapshot.head.seq},
        without_source=sum(rows[0]["count"] for rows in sourceless),
        recall=_self_test(call, snapshot, [index.ids[each] for each in asked]),
        examples={name: [index.ids[each] for each in entries[:_EXAMPLES].tolist()] for name, entries in listed.items()},
        **{name: len(entries) for name, entries in listed.items()},
        open_conflicts=snapshot.run("curation/count_open_conflicts", **bounds)[0]["count"],
        held=snapshot.run("curation/count_held", **bounds)[0]["count"],
        failed_jobs=snapshot.run("curation/count_failed_jobs", **bounds)[0]["count"],
    )
