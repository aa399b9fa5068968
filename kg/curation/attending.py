"""The operations on attention: see how retrievable items are, and reinforce them."""

from typing import Any

import numpy as np

from kg import instants
from kg.engine import Call
from kg.errors import Invalid, NotFound
from kg.reading import items
from kg.reading.snapshot import Snapshot
from kg.recall import attention
from kg.recall.index import KNOWLEDGE, MEMORY, Mask, SpaceIndex
from kg.schemas.curation import Attention, FindAttention, Reinforce
from kg.schemas.reads import Read
from kg.schemas.replies import Listing, Page

AttentionPage = Page[Attention]
AttentionListing = Listing[Attention]


def versions_named(snapshot: Snapshot, item_ids: list[str]) -> list[Any]:
    found, versions = items.fetch_in(snapshot, item_ids), list[Any]()
    for item_id in item_ids:
        if (item := found.get(item_id)) is None:
            raise NotFound(f"ids: this space has nothing with the id {item_id!r}")
        if item.type not in ("claim", "memory", "knowledge"):
            raise Invalid("ids", f"{item_id} is not a memory or a fact")
        versions += items.supported_versions(snapshot, item_id) if item.type == "claim" else [item]
    return versions


class States:
    """Of every entry of the index, now."""

    def __init__(self, call: Call, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.index: SpaceIndex = call.engine.recall.index(snapshot.head)
        attention.refresh(call.engine, self.index, at_once=True)
        with self.index.lock:
            self.levels = attention.retrievability(self.index, snapshot.head, call.engine.clock())
            archived, faded = attention.archived(self.index, snapshot.head), self.levels < attention.FADING_BELOW
            self.beliefs = self.index.holding(snapshot.valid_at, snapshot.known_at) & np.isin(
                self.index.entries["type"], (MEMORY, KNOWLEDGE)
            )
        self.masks: dict[Any, Mask] = {"archived": archived, "fading": faded & ~archived, "active": ~faded & ~archived}

    def shown(self, entries: list[int]) -> list[Attention]:
        found: dict[str, Any] = items.fetch_in(self.snapshot, [self.index.ids[each] for each in entries])
        return [
            Attention(
                item=found[self.index.ids[each]],
                state=next(name for name, mask in self.masks.items() if mask[each]),
                retrievability=round(float(self.levels[each]), 4),
                last_used_at=instants.to_datetime(int(self.index.entries["used_at"][each])),
            )
            for each in entries
        ]

    def entries_of(self, item_ids: list[str]) -> list[int]:
        entries = (self.index.latest_entry(each.id) for each in versions_named(self.snapshot, item_ids))
        return [each for each in entries if each is not None and each < len(self.levels)]


def find_attention(call: Call, request: FindAttention) -> AttentionPage:
    """List the memories and facts that hold, with how retrievable each is today."""
    snapshot = Snapshot(call, request)
    states = States(call, snapshot)
    wanted = states.masks[request.state] if request.state else np.ones_like(states.beliefs)
    entries = states.entries_of([request.id]) if request.id else np.flatnonzero(states.beliefs & wanted).tolist()
    ordered = sorted((states.index.ids[each], each) for each in entries if wanted[each])
    page, cursor = snapshot.page((each for each in ordered if each[0] > snapshot.position), request.limit)
    return AttentionPage(items=states.shown(page), next=cursor, **snapshot.times())


def reinforce(call: Call, request: Reinforce) -> AttentionListing:
    """Say that items were useful. They are fully retrievable again, and fade more slowly. The ledger is not changed."""
    snapshot = Snapshot(call, Read())
    attention.refresh(call.engine, call.engine.recall.index(snapshot.head), at_once=True)
    attention.note_use(
        call, snapshot.head, {each.id for each in versions_named(snapshot, request.ids)}, reinforced=True
    )
    call.engine.recall.served.flush()
    states = States(call, snapshot)
    return AttentionListing(items=states.shown(states.entries_of(request.ids)), next=None)
