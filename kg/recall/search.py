"""Recall: ask in words, and get what held at that time."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import orjson

from kg import dates, instants
from kg import text as analysis
from kg.engine import Call
from kg.errors import Invalid
from kg.reading import items
from kg.reading.snapshot import Snapshot
from kg.recall import attention, question
from kg.recall.index import EVENT, TYPES, Mask, facet, metadata_facets
from kg.recall.passages import headed
from kg.recall.ranking import Ranked, Ranking
from kg.schemas import recall as schemas
from kg.schemas import replies
from kg.schemas.fields import MOST_TEXT
from kg.schemas.presets import BUILT_IN, Preset

_RERANKED = 30
_HITS: dict[str, Any] = {
    "knowledge": schemas.KnowledgeHit,
    "memory": schemas.MemoryHit,
    "event": schemas.EventHit,
    "entity": schemas.EntityHit,
}


class Inquiry:
    """One question, put to one snapshot. Use `admitted` and `rank` under the index's lock."""

    def __init__(self, call: Call, snapshot: Snapshot, asking: schemas.Asking, query: str, time_given: bool) -> None:
        self.snapshot, self.service, self.notices = snapshot, call.engine.recall, list[str]()
        self.index = self.service.index(snapshot.head)
        attention.refresh(call.engine, self.index)
        self._query, self._now = query, call.engine.clock()
        self._name = asking.preset or "default"
        self.reference = snapshot.instant(asking.reference_time, "reference_time", snapshot.valid_at)
        self.period = dates.period_in(query, self.reference, snapshot.head.time_zone)
        # "Today" also just means now, and must not bring back what was replaced this morning.
        self._widens = self.period is not None and not time_given and self.period.words != "today"
        if self.period:
            effect = "What held then is included and ranks higher" if self._widens else "That steers the ranking"
            bounds = f"{instants.iso(self.period.start)} to {instants.iso(self.period.end)}"
            self.notices.append(f"{self.period.words!r} was read as {bounds}. {effect}.")
        self._embedding = None
        if asking.mode == "hybrid" and query.strip():
            self.service.vectors.prepare(self.index)
            try:
                self._embedding = self.service.vectors.embed_query(query)
            except Exception:
                state = self.service.vectors.status.replace("ready", "unavailable")
                self.notices.append(f"The embedding model is {state}, so this went by keywords and the graph alone.")
        if self.hybrid and (count := len(self.index.unembedded)):
            self.notices.append(f"{count:,} passages have no vector yet, and are found by their words alone.")

    @property
    def hybrid(self) -> bool:
        return self._embedding is not None

    @cached_property
    def preset(self) -> Preset:
        own = orjson.loads(self.snapshot.head.presets)
        if self._name in own:
            return Preset.model_validate(own[self._name])
        if self._name not in BUILT_IN:
            raise Invalid("preset", f"use one of {', '.join(BUILT_IN | own)}")
        return BUILT_IN[self._name]

    def admitted(self, include_closed: bool = False, widen: bool = True) -> Mask:
        entries, valid_at, known_at = self.index.entries, self.snapshot.valid_at, self.snapshot.known_at
        holds = entries["valid_from"] <= valid_at
        if not include_closed:
            holds &= entries["valid_to"] > valid_at
        if self.period and self._widens and widen:
            holds |= (
                (entries["valid_from"] < self.period.end)
                & (entries["valid_to"] > self.period.start)
                & (entries["type"] != EVENT)
            )
        return np.asarray(holds & self.index.standing(known_at))

    def rank(self, admitted: Mask) -> Ranking | None:
        weights, embedder, cache = self.preset.weights, self.service.vectors.embedder, self.service.vectors.cache
        if not admitted.any():
            return None
        asked = question.read(self.index, self._query, self.snapshot.known_at)
        asked.period = self.period
        self.notices += [f"{written!r} was read as {name!r}." for written, name in asked.respelt.items()]
        if self._embedding and embedder and not asked.literal:
            asked.embedding = self._embedding
            for word in self._query.split() if self._embedding.tokens else ():
                rarity = max((asked.terms.get(analysis.term(each), 0) for each in analysis.words(word)), default=0)
                asked.token_weights += [1 + rarity] * embedder.token_count(word)
        return Ranking(
            self.index,
            asked,
            admitted,
            weights,
            self.reference,
            cache.tokens if cache else None,
            attention.neglect(self.index, self.snapshot.head, self._now),
        )

    def span(self, row: int) -> tuple[int, int]:
        """A text's last chunk has no set end, since a fact's sentence grows when an entity in it is renamed."""
        rows = self.index.rows
        is_last = row + 1 == rows.size or rows["entry"][row + 1] != rows["entry"][row]
        return int(rows["start"][row]), MOST_TEXT if is_last else int(rows["end"][row])


def text_of(item: Any) -> str:
    return str(item.name if item.type == "entity" else item.text)


def _passage(item: Any, span: tuple[int, int]) -> str:
    return headed(text_of(item)[slice(*span)], getattr(item, "author", None) or getattr(item, "topic", None))


def statuses(snapshot: Snapshot, found: Iterable[Any]) -> dict[str, schemas.Status]:
    now, result = instants.to_datetime(snapshot.valid_at), dict[str, schemas.Status]()
    prose = []
    for item in found:
        result[item.id] = "current"
        if item.type == "event":
            prose.append(item.id)
        elif item.valid_from and item.valid_from > now:
            result[item.id] = "future"
        elif item.valid_to and item.valid_to <= now:
            result[item.id] = "closed"
        elif item.type == "memory":
            prose.append(item.id)
    if prose:
        times = {"valid_at": snapshot.valid_at, "known_at": snapshot.known_at}
        result |= {row["id"]: "outdated" for row in snapshot.run("reads/outdated", uids=snapshot.uids(prose), **times)}
    return result


def newer_first(ordered: list[Any]) -> list[Any]:
    """Items in one conflict swap places among themselves, so that the newer comes first."""
    groups: dict[tuple[str, str | None], set[int]] = {}
    for place, item in enumerate(ordered):
        keys = [(conflict, getattr(item, "subject_id", None)) for conflict in getattr(item, "conflicts", ())]
        joined = {place}.union(*(groups.get(key, ()) for key in keys))
        groups |= dict.fromkeys([*keys, *(key for key, group in groups.items() if keys and group <= joined)], joined)
    result = list(ordered)
    for each in map(sorted, set(map(frozenset, groups.values()))):
        rivals = sorted((ordered[place] for place in each), key=lambda item: (item.valid_from, item.id), reverse=True)
        for place, item in zip(each, rivals, strict=True):
            result[place] = item
    return result


def _filtered(inquiry: Inquiry, search: schemas.Search) -> Mask:
    entries, mask = inquiry.index.entries, inquiry.admitted(search.include_closed)
    if search.types:
        mask &= np.array([name in search.types for name in TYPES])[entries["type"]]
    if search.session is not None:
        mask &= entries["session"] == inquiry.index.sessions.get(search.session, -2)
    if search.min_confidence is not None:
        mask &= entries["confidence"] >= np.float32(search.min_confidence)
    keys = [facet("tag", tag) for tag in search.tags or ()] + metadata_facets(search.metadata or {})
    for key in keys + ([facet("kind", search.kind)] if search.kind else []):
        mask &= inquiry.index.having(key)
    return mask


def search_in(call: Call, snapshot: Snapshot, search: schemas.Search, time_given: bool) -> dict[str, Any]:
    if search.query.isspace():
        raise Invalid("query", "is blank")
    inquiry = Inquiry(call, snapshot, search, search.query, time_given)
    reranker, index = inquiry.service.reranker() if search.rerank else None, inquiry.index
    if search.rerank and not reranker:
        inquiry.notices.append("The hits are not reranked: that model could not be loaded; see KG_RERANK_MODEL.")
    with index.lock:
        ranking = inquiry.rank(_filtered(inquiry, search))
        # One more than was asked for, in case it is the newer side of a conflict with the last.
        ranked, answerable = (
            ranking.top(max(search.limit + 1, _RERANKED if reranker else 0)) if ranking else ([], False)
        )
        hits = {index.ids[each.entry]: (each, inquiry.span(each.row)) for each in ranked}
        found = {each: index.item(hit.entry, snapshot.valid_at, snapshot.known_at) for each, (hit, _) in hits.items()}
    found |= items.fetch_in(snapshot, [each for each, item in found.items() if item is None])
    ordered: list[Any] = [found[each] for each in hits]
    if reranker:
        for item in ordered[:_RERANKED]:
            hit, span = hits[item.id]
            fit = reranker.score(search.query, _passage(item, span))
            # One signal more. It sees no dates or neighbouring turns, so by itself it ranks worse than the others.
            hits[item.id] = hit._replace(score=hit.score + fit, why=[*hit.why, f"was reranked ({fit:.2f})"]), span
        ordered.sort(key=lambda item: (hits[item.id][0].is_repeat, -hits[item.id][0].score))
    # Scores go with places, so that they fall down the list whatever was moved.
    scores = np.minimum.accumulate([hits[item.id][0].score for item in ordered]).tolist()
    ordered = newer_first(ordered)[: search.limit]
    status = statuses(snapshot, ordered)
    sessions: dict[str | None, list[str]] = {}
    for item in ordered:
        sessions.setdefault(getattr(item, "session", None), []).append(item.id)
    period = inquiry.period
    return {
        "items": [
            _hit(item, *hits[item.id], score, status[item.id], search.compact)
            for item, score in zip(ordered, scores, strict=False)
        ],
        "answerable": answerable,
        "mode": "hybrid" if inquiry.hybrid else "keyword",
        "query_period": period
        and schemas.QueryPeriod(
            words=period.words, valid_from=instants.to_datetime(period.start), valid_to=instants.to_datetime(period.end)
        ),
        "notices": inquiry.notices,
        "groups": search.group_by and [schemas.SessionHits(session=name, ids=each) for name, each in sessions.items()],
    }


def when(item: Any) -> str:
    if isinstance(item, replies.Event):
        return instants.local_minute(item.occurred_at, item.utc_offset_minutes)
    return str(item.period)


def _hit(item: Any, ranked: Ranked, span: tuple[int, int], score: float, status: schemas.Status, compact: bool) -> Any:
    text = text_of(item)
    excerpt = text[slice(*span)] if len(analysis.chunks(text[:1000])) > 1 else None
    scored: dict[str, Any] = {"score": round(score, 4), "why": ranked.why, "status": status}
    if not compact:
        return _HITS[item.type](**vars(item) | scored | {"text": text, "excerpt": excerpt})
    author = (item.author or item.role) if item.type == "event" else None
    contested = getattr(item, "contested", False)
    return schemas.CompactHit(
        id=item.id, type=item.type, text=excerpt or text, contested=contested, when=when(item), author=author, **scored
    )


def recall(call: Call, request: schemas.RecallRequest) -> schemas.RecallReply:
    """Search events, memories, knowledge and entities in words, as of any time."""
    others = {each.space: each.known_at or request.known_at for each in request.also if each.space != call.space}
    if others:
        return _recall_across(call, request, others)
    snapshot = Snapshot(call, request)
    results = search_in(call, snapshot, request, request.valid_at is not None)
    served_id = call.engine.recall.served.note(call, snapshot, request.actor, [hit.id for hit in results["items"]])
    return schemas.RecallReply(served_id=served_id, **results, **snapshot.times())


def _recall_across(call: Call, request: schemas.RecallRequest, others: dict[str, str | None]) -> schemas.RecallReply:
    for space in others:
        call.caller.require("reader", space)
    searched = {}
    for space, known_at in {call.space: request.known_at, **others}.items():
        there = replace(call, space=space)
        snapshot = Snapshot(there, request.model_copy(update={"known_at": known_at}))
        searched[space] = there, snapshot, search_in(there, snapshot, request, request.valid_at is not None)
    # A score says how a hit stands out within its own space, so the spaces take turns. One with no answer goes last.
    ranked = sorted(
        ((not results["answerable"], place, order), space, hit)
        for order, (space, (_, _, results)) in enumerate(searched.items())
        for place, hit in enumerate(results["items"])
    )[: request.limit]
    pins = {}
    for space, (there, snapshot, _) in searched.items():
        hit_ids = [hit.id for _, source, hit in ranked if source == space]
        served_id = call.engine.recall.served.note(there, snapshot, request.actor, hit_ids)
        pins[space] = schemas.Served(served_id=served_id, **snapshot.times())
    merged = {
        "items": [hit.model_copy(update={"space": space if space in others else None}) for _, space, hit in ranked],
        "answerable": any(results["answerable"] for _, _, results in searched.values()),
    }
    own = vars(pins.pop(call.space))
    return schemas.RecallReply(**searched[call.space][2] | merged | own, also=pins)


def recall_batch(call: Call, request: schemas.RecallBatch) -> schemas.BatchReply:
    """Run several searches and fetch several ids, all from one snapshot."""
    snapshot = Snapshot(call, request)
    results = [
        schemas.Results(**search_in(call, snapshot, each, request.valid_at is not None)) for each in request.searches
    ]
    found = items.fetch_in(snapshot, request.ids)
    served = dict.fromkeys([*(hit.id for each in results for hit in each.items), *found])
    return schemas.BatchReply(
        served_id=call.engine.recall.served.note(call, snapshot, request.actor, list(served)),
        results=results,
        items=[found[each] for each in request.ids if each in found],
        missing=[each for each in request.ids if each not in found],
        **snapshot.times(),
    )
