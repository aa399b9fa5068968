"""A LangGraph store on a space. An item is a memory, so what is overwritten or deleted stays in its history."""

import asyncio
import hashlib
import json
import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import orjson
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from kg.client.clients import BlockingClient
from kg.errors import Invalid, NotFound
from kg.schemas.fields import MOST_ITEMS

_KIND = "langgraph"
_SEARCHED = "langgraph:searched"
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


def _label(*path: Any) -> str:
    """Topics ignore case and are limited in length, which a namespace and a key do not."""
    return f"{_KIND}:{hashlib.sha256(json.dumps(path).encode()).hexdigest()[:32]}"


def _item(memory: Any, score: float | None = None) -> SearchItem:
    stored = memory.metadata
    return SearchItem(
        tuple(stored["namespace"]), stored["key"], stored["value"], memory.valid_from, memory.valid_from, score
    )


def _passes(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(value == wanted)
    return all(
        _compares(value, name, each)
        if name.startswith("$")
        else isinstance(value, dict) and _passes(value.get(name), each)
        for name, each in wanted.items()
    )


def _compares(value: Any, name: str, other: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == other) == (name == "$eq")
    if name not in _ORDERINGS:
        raise Invalid("filter", f"{name} is not one of $eq, $ne, {', '.join(_ORDERINGS)}")
    try:
        return _ORDERINGS[name](value, other)
    except TypeError:
        return False


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(condition.path[::step], namespace[::step], strict=False)
    return len(namespace) >= len(condition.path) and all(wanted in ("*", part) for wanted, part in pairs)


class ErstwhileStore(BaseStore):
    """Takes a `kg.Client`, what `kg.open` gives, or a frozen view of either."""

    def __init__(self, client: BlockingClient) -> None:
        self._client = client

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        actions: dict[type, Callable[[Any], Result]] = {
            GetOp: self._get,
            PutOp: self._put,
            SearchOp: self._search,
            ListNamespacesOp: self._namespaces,
        }
        results: list[Result] = []
        for op in ops:
            try:
                results.append(actions[type(op)](op))
            except NotFound as error:
                if error.code != "space_not_found":
                    raise
                results.append(None if isinstance(op, GetOp | PutOp) else list[SearchItem]())
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _memories(self, **filters: Any) -> Iterator[Any]:
        cursor = None
        while True:
            page = self._client.find_memories(kind=_KIND, limit=MOST_ITEMS, cursor=cursor, **filters)
            yield from page.items
            if (cursor := page.next) is None:
                return

    def _get(self, op: GetOp) -> Item | None:
        return next(map(_item, self._memories(topic=_label(op.namespace, op.key))), None)

    def _put(self, op: PutOp) -> None:
        topic = _label(op.namespace, op.key)
        if op.value is None:
            if standing := [each.id for each in self._memories(topic=topic)]:
                self._client.end(ids=standing)
            return
        prefixes = [_label(op.namespace[:length]) for length in range(len(op.namespace) + 1)]
        memory: Any = {
            "text": orjson.dumps(op.value, str, orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS).decode(),
            "kind": _KIND,
            "topic": topic,
            "tags": prefixes + [_SEARCHED] * (op.index is not False),
            "metadata": {"namespace": op.namespace, "key": op.key, "value": op.value},
        }
        self._client.add_memories(memories=[memory], interpret=False)

    def _search(self, op: SearchOp) -> list[SearchItem]:
        prefix, most = _label(op.namespace_prefix), op.offset + op.limit
        if op.query:
            limit = MOST_ITEMS if op.filter else min(max(most, 1), MOST_ITEMS)
            hits = self._client.recall(query=op.query, types=["memory"], tags=[prefix, _SEARCHED], limit=limit).items
            # A question that names a time also finds what has been overwritten since.
            found = [_item(hit, hit.score) for hit in hits if hit.status in ("current", "outdated")]
        else:
            found = sorted(map(_item, self._memories(tag=prefix)), key=lambda item: item.updated_at, reverse=True)
        return list(islice((item for item in found if _passes(item.value, op.filter or {})), op.offset, most))

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        used = {tuple(each.metadata["namespace"]) for each in self._memories(tag=_label(()))}
        fitting = {each[: op.max_depth] for each in used if all(_fits(each, one) for one in op.match_conditions or ())}
        return sorted(fitting)[op.offset : op.offset + op.limit]
