"""Finds the few memories that a new one may restate or contradict, by the words that they share."""

import heapq
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import NamedTuple

from kg import ids
from kg.prose import lexicon
from kg.prose.clauses import SPEAKER, clauses
from kg.stores.base import Run

# A longer memory is neither closed nor compared by rule.
LONGEST_MEMORY = 1000
_WORD = re.compile(r"\w+(?:[-.]\w+)*")
_MOST_FOUND = 12
# Of a common word's memories only the latest are looked at, so the cost does not grow with the space.
_LATEST = 150
_MOST_OF_ONE_TEXT = 3
_SUBJECT_WEIGHT = 3
_MOST_PAIRED = 7
_PAGE = 5000
_SILENT = (
    lexicon.DETERMINERS | lexicon.PREPOSITIONS | lexicon.ASIDES | {"is", "are", "am", "was", "s", "t", "and", "not"}
)


class Known(NamedTuple):
    claim_id: str
    text: str
    start: int


@lru_cache(maxsize=50_000)
def _cues_of(word: str) -> tuple[str, ...]:
    """A word's term, and the names of what it is a case of."""
    if word in _SILENT:
        return ()
    term = SPEAKER if word in ("my", "me", "user") else lexicon.term(word)
    opposites = lexicon.OPPOSITES.get(term)
    groups = [lexicon.KINDS.get(term), lexicon.OCCUPATIONS.get(term) and "work", *lexicon.FIELDS.get(term, ())]
    groups.append(opposites and min(term, *opposites))
    return term, *(f"#{group}" for group in groups if group)


def _cues(text: str) -> set[str]:
    """The first few are also paired with its first word, mostly its subject: "I" is common, and so is "live"."""
    cues = [cue for word in _WORD.findall(text.lower()) for cue in _cues_of(word)]
    return {*cues, *(f"{cues[0]} {cue}" for cue in cues[1:_MOST_PAIRED])}


class MemoryFinder:
    """This process's copy of one space's short memories, closed ones too. Use it under the space's lock."""

    def __init__(self, space: str) -> None:
        self._space, self._seq = space, 0
        self._known: list[Known] = []
        self._claim_ids: set[str] = set()
        self._postings: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))

    def __len__(self) -> int:
        return len(self._known)

    def catch_up(self, run: Run, seq: int) -> None:
        after, before = (f"{self._space}/{ids.after_change(ids.MEMORY, each)}" for each in (self._seq, seq))
        while seq > self._seq:
            rows = run("writes/load_short_memories", after=after, before=before, longest=LONGEST_MEMORY, limit=_PAGE)
            for row in rows:
                self.add(Known(min(row["claims"]), row["text"], row["valid_from"]))
            if len(rows) < _PAGE:
                self._seq = seq
            else:
                after = rows[-1]["uid"]

    def add(self, memory: Known) -> None:
        if memory.claim_id not in self._claim_ids:
            self._claim_ids.add(memory.claim_id)
            for cue in _cues(memory.text):
                self._postings[cue].append(len(self._known))
            self._known.append(memory)

    def like(self, text: str) -> Iterable[Known]:
        """Those that share its rarest words, and most of all its subject's."""
        subjects = {term for clause in clauses(text) for term in clause.about}
        ended = {
            each for clause in clauses(text) for term in clause.terms for each in lexicon.TRANSITIONS.get(term, ())
        }
        scores: defaultdict[int, float] = defaultdict(float)
        # In one order, since a sum of floats depends on it, and so would ties.
        for cue in sorted(_cues(text) | ended):
            if places := self._postings.get(cue):
                weight = math.log(1 + len(self._known) / len(places)) * (_SUBJECT_WEIGHT if cue in subjects else 1)
                for place in places[-_LATEST:]:
                    scores[place] += weight
        by_text: defaultdict[str, list[Known]] = defaultdict(list)
        for _, place in heapq.nlargest(_LATEST, ((score, place) for place, score in scores.items())):
            memory = self._known[place]
            if len(by_text) < _MOST_FOUND or memory.text in by_text:
                by_text[memory.text].append(memory)
        return [memory for same in by_text.values() for memory in same[:_MOST_OF_ONE_TEXT]]
