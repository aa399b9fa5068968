"""What changed since the last run, and its nearest neighbours. The cost follows what changed, not the space's size."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kg import instants
from kg import text as analysis
from kg.engine import Call
from kg.reading import items
from kg.reading.snapshot import Snapshot
from kg.recall.context import withheld_among
from kg.recall.index import MEMORY, Mask, facet
from kg.records import Claim
from kg.schemas.reads import Read

# Their texts are a persona, a note to a successor, or a program's data.
_LEFT_ALONE = ("identity", "handoff", "langgraph")
_RAREST, _LATEST, _NEIGHBOURS = 8, 200, 6
_BATCH = 200
# Sharing this much of their words, two texts are about as near as a cosine of 0.6 and of 0.8 would make them.
_BY_WORDS = ([0, 0.3, 0.5, 1], [0, 0.6, 0.8, 1])


@dataclass(eq=False)
class Subject:
    """A memory or fact under review."""

    entry: int
    item: Any
    claims: list[Claim] = field(default_factory=list)
    sessions: set[str] = field(default_factory=set)

    @property
    def id(self) -> str:
        """A claim's, which outlasts the version's."""
        return min(claim.id for claim in self.claims)

    @cached_property
    def terms(self) -> set[str]:
        return {analysis.term(word) for word in analysis.words(self.item.text) if word not in analysis.STOP_WORDS}


@dataclass
class Case:
    subject: Subject
    near: list[tuple[float, Subject]]


class Survey:
    def __init__(self, call: Call, since: int | None, only: list[str] | None) -> None:
        self.snapshot = snapshot = Snapshot(call, Read())
        self.index = index = call.engine.recall.index(snapshot.head)
        self._weighed: dict[str, list[Claim]] = {}
        with index.lock:
            self.standing = index.standing(snapshot.known_at)
            self.open = (
                self.standing
                & (index.entries["valid_to"] > snapshot.valid_at)
                & ~index.having(facet("untrusted", "True"))
            )
            for kind in _LEFT_ALONE:
                self.open &= ~index.having(facet("kind", kind))
            self.types = index.entries["type"].copy()
            self.new = index.entries["recorded_from"] > (instants.EARLIEST if since is None else since)
            if only is not None:
                self.new[:] = False
                self.new[[entry for each in only if (entry := index.latest_entry(each)) is not None]] = True
        self._memories = self.open & (self.types == MEMORY)

    def sharing_words(self, text: str, among: Mask, count: int) -> list[int]:
        """Of a common word's entries only the latest are looked at."""
        index, terms = self.index, set(map(analysis.term, analysis.words(text[:2000])))
        with index.lock:
            postings = sorted(
                (index.postings[each] for each in sorted(terms) if len(index.postings.get(each, ())) > 1), key=len
            )[:_RAREST]
            if not postings:
                return []
            rows = [np.unique(each[-_LATEST:]) for each in postings]
            weights = np.repeat(
                [math.log(1 + index.rows.size / len(each)) for each in postings], [len(each) for each in rows]
            )
            found, places = np.unique(np.concatenate(rows), return_inverse=True)
            scores = np.bincount(places, weights) - 0.02 * np.abs(
                index.rows["length"][found] - len(terms - analysis.STOP_WORDS)
            )
            entries = index.rows["entry"][found[np.argsort(-scores, kind="stable")]]
        entries = entries[entries < len(among)]
        return list(dict.fromkeys(entries[among[entries]].tolist()))[:count]

    def subjects(self, entries: Iterable[int]) -> dict[int, Subject]:
        snapshot, by_id = self.snapshot, {self.index.ids[entry]: entry for entry in entries}
        found = items.fetch_in(snapshot, list(by_id))
        subjects = {
            each: Subject(by_id[each], found[each]) for each in sorted(found.keys() - withheld_among(snapshot, found))
        }
        for row in snapshot.run("curation/supporters", uids=snapshot.uids(subjects)):
            subject = subjects[row["id"]]
            subject.claims.append(Claim.from_row(row["node"]))
            subject.sessions.update(
                str(each) for each in (*row["sessions"], subject.item.metadata.get("session")) if each
            )
        claim_ids = [claim.id for subject in subjects.values() for claim in subject.claims]
        self._weighed |= {each: [] for each in claim_ids}
        for claim in (
            Claim.from_row(row["node"]) for row in snapshot.run("curation/weighed", uids=snapshot.uids(claim_ids))
        ):
            for source in claim.details["sources"]:
                self._weighed.setdefault(source, []).append(claim)
        return {subject.entry: subject for subject in subjects.values() if subject.claims}

    def weighings(self, subjects: list[Subject]) -> list[Claim]:
        """The links, judgements and closures, standing or undone, that bear on all of these at once."""
        own = [{claim.id for claim in subject.claims} for subject in subjects]
        found = (weighing for some in own for each in some for weighing in self._weighed.get(each, ()))
        return [
            each for each in found if all(not some.isdisjoint([each.target, *each.details["sources"]]) for some in own)
        ]

    def cases(self) -> Iterator[Case]:
        new = np.flatnonzero(self.new & self._memories).tolist()
        for first in range(0, len(new), _BATCH):
            subjects = self.subjects(new[first : first + _BATCH])
            near = {
                entry: self.sharing_words(subject.item.text, self._memories, _NEIGHBOURS + 1)
                for entry, subject in subjects.items()
            }
            subjects |= self.subjects({each for some in near.values() for each in some} - subjects.keys())
            for entry, others in near.items():
                scored = [
                    (self._nearness(subjects[entry], subjects[each]), subjects[each])
                    for each in others
                    if each != entry and each in subjects
                ]
                yield Case(subjects[entry], sorted(scored, key=lambda pair: -pair[0]))

    def _nearness(self, one: Subject, other: Subject) -> float:
        index = self.index
        with index.lock:
            rows = index.entries["first_row"][[one.entry, other.entry]]
            if scale := float(index.rows["scale"][rows].prod()):
                first, second = index.vectors[rows].astype(np.float32)
                return float(first @ second) * scale
        return float(np.interp(len(one.terms & other.terms) / (len(one.terms | other.terms) or 1), *_BY_WORDS))
