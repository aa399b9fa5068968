"""Context packs: what an agent should know now, within a budget of tokens."""

from bisect import bisect_right
from typing import Any

import numpy as np
import orjson

from kg import instants
from kg.engine import Call
from kg.errors import NotFound
from kg.reading import items
from kg.reading.snapshot import Snapshot
from kg.recall import attention, pack_text
from kg.recall.index import EVENT, KNOWLEDGE, MEMORY, Mask, facet
from kg.recall.pack_text import HEADINGS
from kg.recall.ranking import best
from kg.recall.search import Inquiry, newer_first, statuses, text_of
from kg.schemas.fields import MOST_ITEMS, MOST_TEXT
from kg.schemas.reads import Read
from kg.schemas.recall import ContextRequest, GetPack, Layer, Pack, PackItem, Status
from kg.tokens import count_tokens

_SHORTEST_LINE_TOKENS = 20
_SHORTEST_EXCERPT = 80
_LATEST_EVENTS = 3


def _candidates(inquiry: Inquiry, has_query: bool, most: int) -> dict[Layer, list[PackItem]]:
    """For each layer, what it would show with room for all, the most wanted first."""
    index, shares = inquiry.index, inquiry.preset.shares
    types, starts = index.entries["type"], index.entries["valid_from"]
    trusted = ~index.having(facet("untrusted", "True"))
    admitted = inquiry.admitted() & trusted
    current, archived = inquiry.admitted(widen=False) & trusted, attention.archived(index, inquiry.snapshot.head)
    ranking = inquiry.rank(admitted) if has_query else None
    taken: set[str] = set()

    def latest(mask: Mask, count: int, by_importance: bool = False) -> list[tuple[int, int | None]]:
        entries = np.flatnonzero(mask & current)
        order = starts[entries] + ((index.entries["importance"] - 2 * archived)[entries] * 1e19 if by_importance else 0)
        return [(entry, None) for entry in entries[best(order, count)].tolist()]

    def relevant(mask: Mask) -> list[tuple[int, int | None]]:
        return [(hit.entry, hit.row) for hit in ranking.top(most, mask)[0]] if ranking else []

    def layer(name: Layer, entries: list[tuple[int, int | None]]) -> list[PackItem]:
        shown = []
        for entry, row in entries if getattr(shares, name) else ():
            if index.ids[entry] not in taken:
                taken.add(index.ids[entry])
                start, end = (0, MOST_TEXT) if row is None else inquiry.span(row)
                shown.append(PackItem(id=index.ids[entry], layer=name, start=start, end=end))
        return shown

    identity, handoff = ((types == MEMORY) & index.having(facet("kind", kind)) for kind in ("identity", "handoff"))
    events = (types == EVENT) & trusted
    knowledge, memories = types == KNOWLEDGE, (types == MEMORY) & ~identity & ~handoff
    recent = latest(events, most)
    return {
        "identity": layer("identity", latest(identity, 1)),
        "pinned": layer("pinned", latest(index.having(facet("pinned", "True")), most, by_importance=True)),
        "handoff": layer("handoff", latest(handoff, 1)),
        "last_event": [
            PackItem(id=index.ids[entry], layer="last_event", start=0, end=0)
            for entry, _ in recent[:1]
            if shares.events
        ],
        "knowledge": layer("knowledge", relevant(knowledge) if has_query else latest(knowledge, most, True)),
        "memories": layer(
            "memories", relevant((types == MEMORY) & trusted) if has_query else latest(memories, most, True)
        ),
        "events": layer(
            "events",
            (hits := relevant(events))[:_LATEST_EVENTS] + recent[:_LATEST_EVENTS] + hits + recent * (not has_query),
        ),
    }


class _Packer:
    def __init__(self, snapshot: Snapshot, found: dict[str, Any], status: dict[str, Status], budget: int) -> None:
        self._snapshot, self._found, self._status = snapshot, found, status
        self.left = budget - count_tokens(pack_text.title(snapshot))
        self.chosen: dict[Layer, list[PackItem]] = {layer: [] for layer in HEADINGS}

    def _cost(self, shown: PackItem) -> int:
        heading = "" if self.chosen[shown.layer] else HEADINGS[shown.layer] + "\n"
        return count_tokens(
            heading + pack_text.line(self._snapshot, shown, self._found[shown.id], self._status[shown.id])
        )

    def fill(self, waiting: list[PackItem], allowance: float, clip: bool = False) -> None:
        """Take from the front while there is room. With `clip`, take the beginning of the first that is too long."""
        allowance = min(allowance, self.left)
        for shown in list(waiting):
            if allowance <= 0:
                return
            # No token is longer than this many characters in practice, so a huge text is not counted whole.
            longest = min(shown.end, len(text_of(self._found[shown.id])))
            whole = shown.model_copy(update={"end": min(longest, shown.start + 12 * int(allowance) + 1)})
            if whole.end < longest or self._cost(whole) > allowance:
                ends = range(shown.start + _SHORTEST_EXCERPT, whole.end if clip else 0)
                fitting = bisect_right(
                    ends, allowance, key=lambda end: self._cost(shown.model_copy(update={"end": end}))
                )
                if not fitting and shown.layer == "pinned" and not clip:
                    continue  # A long pin must not keep out the short ones behind it.
                if not fitting:
                    return
                whole.end = ends[fitting - 1]
            cost = self._cost(whole)
            self.chosen[shown.layer].append(whole)
            allowance, self.left = allowance - cost, self.left - cost
            waiting.remove(shown)


def build_context(call: Call, request: ContextRequest) -> Pack:
    """Build a Markdown pack for a system prompt, never over `max_tokens`."""
    snapshot = Snapshot(call, request)
    query = (request.query or "").strip()
    inquiry = Inquiry(call, snapshot, request, query, request.valid_at is not None)
    with inquiry.index.lock:
        waiting = _candidates(inquiry, bool(query), min(MOST_ITEMS, request.max_tokens // _SHORTEST_LINE_TOKENS + 1))
    found: dict[str, Any] = items.fetch_in(snapshot, list({each.id for layer in waiting.values() for each in layer}))
    status = statuses(snapshot, found.values())
    withheld = withheld_among(snapshot, found)
    for layer in waiting.values():
        by_id = {each.id: each for each in layer if each.id not in withheld}
        layer[:] = [by_id[item.id] for item in newer_first([found[each] for each in by_id])]

    packer, shares = _Packer(snapshot, found, status, request.max_tokens), inquiry.preset.shares.model_dump()
    packer.fill(waiting["last_event"], packer.left / 10)
    # Shares are dealt again among the layers that still want more. A text is cut only once nothing whole fits.
    for clip in (False, False, True):
        wanting = {layer: shares[layer] for layer in waiting if waiting[layer] and layer in shares}
        unit = packer.left / (sum(wanting.values()) or 1)
        for name, share in wanting.items():
            packer.fill(
                waiting[name],
                unit * share,
                clip
                or (
                    name not in ("events", "pinned")
                    and not packer.chosen[name]
                    and _hopeless(waiting[name][0], found, request)
                ),
            )
    for layer in waiting.values():
        packer.fill(layer, packer.left, clip=True)

    packer.chosen["events"].sort(key=lambda each: (found[each.id].occurred_at, found[each.id].change))
    shown = [each for layer in packer.chosen.values() for each in layer]
    # Tokens can merge across lines, so only the whole text's count is certain.
    while (tokens := count_tokens(text := pack_text.render(snapshot, shown, found, status))) > request.max_tokens:
        shown.pop()
    served_id = call.engine.recall.served.note(
        call, snapshot, request.actor, list(dict.fromkeys(each.id for each in shown)), shown
    )
    return Pack(text=text, tokens=tokens, items=shown, notices=inquiry.notices, served_id=served_id, **snapshot.times())


def withheld_among(snapshot: Snapshot, found: dict[str, Any]) -> set[str]:
    """The texts that would tell an agent what waits for review."""
    withheld: set[str] = set()
    for item_type, query in (("event", "reads/withheld"), ("memory", "reads/withheld_memories")):
        if uids := snapshot.uids(each for each, item in found.items() if item.type == item_type):
            withheld.update(row["id"] for row in snapshot.run(query, uids=uids, known_at=snapshot.known_at))
    return withheld


def _hopeless(shown: PackItem, found: dict[str, Any], request: ContextRequest) -> bool:
    """Too long for any share, so waiting for what others leave would only lose this layer its own."""
    return min(shown.end, len(text_of(found[shown.id]))) - shown.start > 2 * request.max_tokens


def rebuild_pack(call: Call, request: GetPack) -> Pack:
    """Give a pack again, exactly as it was served."""
    entry = call.engine.recall.served.get(call, request.id)
    if "pack" not in entry:
        raise NotFound(f"{request.id} was a search, not a pack")
    snapshot = Snapshot(call, Read(**{name: instants.iso(entry[name]) for name in ("valid_at", "known_at")}))
    shown = [PackItem(**each) for each in orjson.loads(entry["pack"])]
    found = items.fetch_in(snapshot, entry["ids"])
    notices = ["Some of what it held has been erased, and is left out."] * bool(entry.get("erased"))
    text = pack_text.render(snapshot, shown, found, statuses(snapshot, found.values()))
    return Pack(
        text=text, tokens=count_tokens(text), items=shown, notices=notices, served_id=request.id, **snapshot.times()
    )
