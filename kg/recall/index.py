"""One space's search index: columns, postings and vectors in memory. It can be dropped at any time.

An entry is an item over one period of record time in which nothing that filters or ranks it changed. Each has a row
for each chunk of its text. Nothing is removed, so the index answers as of any time. Hold `lock` while using it.
"""

import math
import re
import threading
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import orjson
from numpy.typing import DTypeLike, NDArray

from kg import text as analysis
from kg.directory import Directory
from kg.ids import fingerprint
from kg.mentions import NameSpotter
from kg.names import fold_name, fold_value
from kg.prose.links import link_in
from kg.reading import present
from kg.recall import passages
from kg.recall.vector_cache import text_key
from kg.records import Entity, Touched, Version, to_json
from kg.schemas.replies import Item
from kg.stores.base import Row
from kg.time_rules import DAWN, FOREVER

TYPES = ("event", "memory", "knowledge", "entity")
EVENT, MEMORY, KNOWLEDGE, ENTITY = range(4)
NONE = -1
Mask = NDArray[np.bool_]
_SPECIFIC = re.compile(r"\d+|(?<=[^.!?] )[A-Z]\w+|\b(?:not?|never)\b|n['’]t")
_LASTING_KINDS = ("decision", "procedure", "convention", "identity", "langgraph")
_FIRST_PERSON = frozenset({"i", "my", "me", "we", "our"})
_OF_THE_PROCESS = ("lock", "retired", "handed", "searched", "tried_seq", "attended_at", "neglect_as_of")
# Each column's type, and its value where an entry has none.
_ENTRY_COLUMNS: dict[str, tuple[DTypeLike, float]] = {
    "type": (np.int8, 0),
    **dict.fromkeys(("valid_from", "recorded_from"), (np.int64, DAWN)),
    **dict.fromkeys(("valid_to", "recorded_to"), (np.int64, FOREVER)),
    **dict.fromkeys(("first_row", "subject", "object", "predicate"), (np.int32, NONE)),
    **dict.fromkeys(("session", "author", "previous", "next"), (np.int32, NONE)),
    # The same item's entry before this one.
    "earlier": (np.int32, NONE),
    # Where its part of `_facts` ends.
    "fact_end": (np.int64, 0),
    **dict.fromkeys(("asks", "only_asks", "personal", "from_assistant"), (np.bool_, False)),
    "importance": (np.float32, present.DEFAULT_IMPORTANCE),
    "confidence": (np.float32, present.DEFAULT_CONFIDENCE),
    # A hash of the numbers, names and negations in it, which near-duplicates share.
    "specifics": (np.int64, 0),
    # A hash that the versions of one fact or memory share.
    "fact": (np.int64, 0),
    # See `attention.py`.
    "used_at": (np.int64, 0),
    "strength": (np.float32, 0),
    "neglect": (np.float32, math.nan),
    **dict.fromkeys(("decays", "archived"), (np.bool_, False)),
}
_ROW_COLUMNS: dict[str, tuple[DTypeLike, float]] = {
    **dict.fromkeys(("entry", "start", "end"), (np.int32, 0)),
    # `scale` makes a row's vector one long. It is 0 until the row is embedded.
    **dict.fromkeys(("length", "scale"), (np.float32, 0)),
    "key": (np.int64, 0),
    # Where its terms end in `_prose_terms`.
    "terms_end": (np.int64, 0),
}


class Table:
    """Columns that grow in place."""

    def __init__(self, columns: dict[str, tuple[DTypeLike, float]]) -> None:
        self._types, self.size, self.capacity = columns, 0, 0
        self._columns: dict[str, NDArray[Any]] = {name: np.empty(0, dtype) for name, (dtype, _) in columns.items()}

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self.size]

    def span(self, name: str, place: int) -> slice:
        """Of a column that says where each of some packed parts ends."""
        ends = self._columns[name]
        return slice(ends[place - 1] if place else 0, ends[place])

    def append(self, **values: float) -> int:
        if self.size == self.capacity:
            more = self.size // 4 + 64
            self.capacity += more
            for name, (dtype, default) in self._types.items():
                self._columns[name] = np.concatenate([self._columns[name], np.full(more, default, dtype)])
        for name, value in values.items():
            self._columns[name][self.size] = value
        self.size += 1
        return self.size - 1


class Numbering(dict[str, int]):
    def __init__(self) -> None:
        self.names: list[str] = []

    def number(self, name: str | None) -> int:
        if name is not None and name not in self:
            self[name] = len(self.names)
            self.names.append(name)
        return NONE if name is None else self[name]


def facet(name: str, value: str) -> int:
    return fingerprint(f"{name}\0{value.casefold() if name == 'kind' else value}")


def metadata_facets(metadata: Row) -> list[int]:
    return [facet(f"metadata {key}", fold_value(to_json(value))) for key, value in metadata.items()]


def _no_numbers() -> "array[int]":
    return array("i")


class SpaceIndex:
    def __init__(self, space: str, birth: str, rewritten_seq: int) -> None:
        self.space, self.birth, self.seq = space, birth, 0
        # An erasure or a repair retires it, and another is built.
        self.rewritten_seq, self.retired = rewritten_seq, False
        self.lock = threading.RLock()
        # Changes that are not taken in yet, by number. See `feed.py`.
        self.handed: dict[int, Touched] = {}
        self.entries, self.rows = Table(_ENTRY_COLUMNS), Table(_ROW_COLUMNS)
        self.ids: list[str] = []
        # A term's rows, once for each time that it stands in one.
        self.postings: defaultdict[str, array[int]] = defaultdict(_no_numbers)
        self.facets: defaultdict[int, array[int]] = defaultdict(_no_numbers)
        self.edges: defaultdict[int, array[int]] = defaultdict(_no_numbers)
        self.sessions, self.authors, self.predicates, self.nodes = (Numbering() for _ in range(4))
        self.vectors: NDArray[np.int8] = np.zeros((0, 0), np.int8)
        self.unembedded: dict[int, str] = {}
        # The entries that give an account of a session, each with the session and its kind.
        self.accounts: dict[int, tuple[str, str]] = {}
        # The words of all names, by their first letter, with when each was first recorded.
        self.name_words: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self.spotter = NameSpotter(space)
        self.term_count, self.tried_seq, self.searched = 0, 0, False
        self.uses: dict[str, Row] = {}
        self.neglect_as_of: object = None
        self.attended_at, self.last_use = -math.inf, 0
        self._directory = Directory.in_memory(space)
        self._latest_entries: dict[str, int] = {}
        # What the columns do not say of each fact. Facts are small, so a hit on one need not be read from the graph.
        self._facts = bytearray()
        # The hashes of each prose row's terms, by which repeats are told from texts that are only alike.
        self._prose_terms = array("q")
        self._turns: defaultdict[int, list[int]] = defaultdict(list)

    def contents(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _OF_THE_PROCESS}

    def restore(self, contents: dict[str, Any]) -> None:
        vars(self).update(contents)

    def size_in_bytes(self) -> int:
        terms = 4 * self.term_count + 8 * len(self._prose_terms) + 200 * len(self.postings)
        return 20_000 + self.vectors.nbytes + len(self._facts) + 550 * self.rows.size + terms

    def terms_of(self, row: int) -> frozenset[int]:
        return frozenset(self._prose_terms[self.rows.span("terms_end", row)])

    def directory(self, known_at: int) -> Directory:
        return self._directory.as_known(known_at)

    def having(self, key: int) -> Mask:
        mask = np.zeros(self.entries.size, np.bool_)
        mask[np.array(self.facets.get(key, ()), dtype=np.intp)] = True
        return mask

    def standing(self, known_at: int) -> Mask:
        return (self.entries["recorded_from"] <= known_at) & (self.entries["recorded_to"] > known_at)

    def holding(self, valid_at: int, known_at: int) -> Mask:
        return (
            self.standing(known_at) & (self.entries["valid_from"] <= valid_at) & (self.entries["valid_to"] > valid_at)
        )

    def latest(self, mask: Mask, count: int, column: str) -> list[str]:
        entries = np.flatnonzero(mask)
        return [
            self.ids[each] for each in entries[np.argsort(self.entries[column][entries], kind="stable")[::-1][:count]]
        ]

    def difference(self, before: Mask, after: Mask) -> tuple[Mask, Mask]:
        """What is said only after, and only before. A new version of the same fact is no news."""
        facts = self.entries["fact"]
        return after & ~np.isin(facts, facts[before & ~after]) & ~before, before & ~np.isin(
            facts, facts[after & ~before]
        ) & ~after

    def latest_entry(self, item_id: str) -> int | None:
        return self._latest_entries.get(item_id)

    def _entries_of(self, item_id: str) -> list[int]:
        found, entry = [], self._latest_entries.get(item_id, NONE)
        while entry != NONE:
            found.append(entry)
            entry = int(self.entries["earlier"][entry])
        return found

    def _fact(self, entry: int) -> Any:
        return orjson.loads(self._facts[self.entries.span("fact_end", entry)])

    def is_worded(self, entry: int) -> bool:
        """Whether a fact has a text of its own."""
        return "text" in self._fact(entry)[2]

    def attend(self, uses: Iterable[Row]) -> None:
        for use in uses:
            if use["noted_at"] >= self.uses.get(use["id"], use)["noted_at"]:
                self.uses[use["id"]], self.last_use = use, max(self.last_use, use["noted_at"])
                self._apply_use(use["id"])

    def _apply_use(self, item_id: str) -> None:
        if use := self.uses.get(item_id):
            own, column = self._entries_of(item_id), self.entries
            column["used_at"][own] = np.maximum(column["used_at"][own], use.get("used_at", 0))
            column["strength"][own], column["neglect"][own] = use.get("strength", 0), math.nan
            column["archived"][own] = bool(use.get("archived_in")) & (column["used_at"][own] <= use["noted_at"])

    def item(self, entry: int, valid_at: int, known_at: int) -> Item | None:
        """An entry that stands at `known_at`, as a reply gives it. None for prose, whose text is only in the graph."""
        directory, column = self.directory(known_at), self.entries
        if column["type"][entry] == ENTITY:
            return present.entity(directory[self.ids[entry]], directory, valid_at)
        if column["type"][entry] != KNOWLEDGE:
            return None
        recorded_from, value, marks = self._fact(entry)
        start, end, subject, target = (
            int(column[name][entry]) for name in ("valid_from", "valid_to", "subject", "object")
        )
        version = Version(self.ids[entry], "knowledge", "", start, None if end == FOREVER else end, recorded_from)
        version.subject, version.object = (
            self.nodes.names[subject],
            None if target == NONE else self.nodes.names[target],
        )
        version.predicate, version.value, version.marks = (
            self.predicates.names[column["predicate"][entry]],
            value,
            [marks],
        )
        return present.fact(version, directory)

    def apply(self, touched: Touched) -> None:
        """Take in items as they now stand. Taking one in twice does no harm."""
        for entity in touched.entities:
            self._put_entity(entity)
        for version in touched.versions:
            self._put_version(version)
        for event in touched.events:
            self._put_event(event)

    def set_vectors(self, rows: Sequence[int], vectors: NDArray[np.int8]) -> None:
        if len(self.vectors) < self.rows.size:
            grown = np.zeros((self.rows.capacity, vectors.shape[1]), np.int8)
            grown[: len(self.vectors), : self.vectors.shape[1]] = self.vectors
            self.vectors = grown
        self.vectors[list(rows)] = vectors
        self.rows["scale"][list(rows)] = 1 / np.linalg.norm(vectors.astype(np.float32), axis=1)
        for row in rows:
            self.unembedded.pop(row, None)

    def _known(self, item_id: str, start: int, end: int | None) -> bool:
        """Whether the item has entries recorded from `start`. If so, they are closed at `end`."""
        known = [each for each in self._entries_of(item_id) if self.entries["recorded_from"][each] == start]
        if known and end is not None:
            self.entries["recorded_to"][known] = end
        return bool(known)

    def _put_version(self, version: Version) -> None:
        ends = [*(marks["at"] for marks in version.marks[1:]), version.recorded_to]
        for marks, end in zip(version.marks, ends, strict=True):
            if self._known(version.id, marks["at"], end):
                continue
            words = present.sentence(version, self.directory(version.recorded_from))
            columns = {name: marks[name] for name in ("importance", "confidence") if name in marks}
            subject, predicate, target = (version.subject, version.predicate, version.object)
            if version.type == "memory" and (link := link_in(words)):
                subject, predicate, target = link
                self.spotter.learn(subject)
            if version.type == "knowledge":
                self._facts += to_json([version.recorded_from, version.value, marks]).encode()
            ends_of_edge = [self.nodes.number(each) for each in (subject, target)]
            entry = self._add(
                version.id,
                passages.of_version(version, marks, words),
                marks | {"kind": marks.get("kind", present.DEFAULT_KINDS[version.type])},
                end,
                type=TYPES.index(version.type),
                fact=fingerprint(version.fact),
                used_at=marks["at"],
                decays=not marks.get("pinned") and marks.get("kind") not in _LASTING_KINDS,
                valid_from=version.valid_from,
                valid_to=version.end,
                recorded_from=marks["at"],
                subject=ends_of_edge[0],
                object=ends_of_edge[1],
                predicate=self.predicates.number(predicate),
                **columns,
            )
            if marks.get("kind") in ("summary", "handoff") and isinstance(
                session := marks.get("metadata", {}).get("session"), str
            ):
                self.accounts[entry] = session, marks["kind"]
            self._apply_use(version.id)
            for node in set(ends_of_edge) - {NONE}:
                self.edges[node].append(entry)

    def _put_entity(self, given: Entity) -> None:
        entity = self._directory.entities.setdefault(given.id, Entity(given.id, given.first_name, given.recorded_from))
        if len(given.states) > len(entity.states):
            entity.states = list(given.states)
        starts = sorted({entity.recorded_from, *(state["at"] for state in entity.states)})
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            state = entity.state(start)
            for name in (entity.first_name, *state.get("own_names", ()), *state.get("own_keys", ())):
                if self._directory.add_name(entity, name):
                    self.spotter.learn(name)
                    self._learn_words(name, start)
            if self._known(entity.id, start, end) or "merged_into" in state:
                continue
            for valid_from, _, valid_to, _ in entity.periods(start):
                valid = {
                    "valid_from": DAWN if valid_from is None else valid_from,
                    "valid_to": FOREVER if valid_to is None else valid_to,
                }
                self._add(
                    entity.id, passages.of_entity(state), dict(state), end, type=ENTITY, recorded_from=start, **valid
                )

    def _put_event(self, node: Row) -> None:
        if self._known(node["id"], node["recorded_from"], node.get("recorded_to")):
            return
        text, author = node["text"], node.get("author")
        self._learn_words(author or "", node["recorded_from"])
        entry = self._add(
            node["id"],
            passages.of_event(node),
            orjson.loads(node["details"]),
            node.get("recorded_to"),
            type=EVENT,
            valid_from=node["occurred_at"],
            recorded_from=node["recorded_from"],
            session=(session := self.sessions.number(node.get("session"))),
            author=self.authors.number(author and fold_name(author)),
            asks="?" in text,
            only_asks=text.rstrip().endswith("?"),
            personal=not _FIRST_PERSON.isdisjoint(analysis.words(text[:500])),
            from_assistant=node.get("role") in ("assistant", "system"),
        )
        if session != NONE:
            self._link_turn(self._turns[session], entry)

    def _link_turn(self, turns: list[int], entry: int) -> None:
        occurred, place = self.entries["valid_from"], len(turns)
        while place and occurred[turns[place - 1]] > occurred[entry]:
            place -= 1
        turns.insert(place, entry)
        around = turns[max(0, place - 1) : place + 2]
        self.entries["next"][around[:-1]], self.entries["previous"][around[1:]] = around[1:], around[:-1]

    def _learn_words(self, name: str, recorded_at: int) -> None:
        for word in filter(str.isalpha, analysis.words(name)):
            self.name_words[word[0]][word] = min(recorded_at, self.name_words[word[0]].get(word, recorded_at))

    def _add(self, item_id: str, wording: passages.Wording, attributes: Row, end: int | None, **columns: Any) -> int:
        entry = self.entries.append(
            first_row=self.rows.size,
            earlier=self._latest_entries.get(item_id, NONE),
            fact_end=len(self._facts),
            recorded_to=FOREVER if end is None else end,
            specifics=fingerprint(" ".join(sorted(set(_SPECIFIC.findall(wording.text))))),
            **columns,
        )
        self.ids.append(item_id)
        self._latest_entries[item_id] = entry
        for key in _facets(attributes):
            self.facets[key].append(entry)
        for start, stop, chunk in wording.passages():
            words = analysis.words(chunk)
            terms = list(map(analysis.term, words))
            if columns["type"] <= MEMORY:
                self._prose_terms.extend(set(map(fingerprint, terms)))
            row = self.rows.append(
                entry=entry,
                start=start,
                end=stop,
                length=sum(word not in analysis.STOP_WORDS for word in words),
                key=text_key(self.birth, chunk),
                terms_end=len(self._prose_terms),
            )
            for term in terms:
                self.postings[term].append(row)
            self.term_count += len(words)
            if chunk.strip():
                self.unembedded[row] = chunk
        return entry


def _facets(attributes: Row) -> Iterable[int]:
    yield from (facet("tag", tag) for tag in attributes.get("tags", ()))
    yield from metadata_facets(attributes.get("metadata", {}))
    yield from (facet(name, str(attributes[name])) for name in ("kind", "pinned", "untrusted") if name in attributes)
