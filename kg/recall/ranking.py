"""Adds the signals up. Each is scaled so that the admitted entries' mean is 0 and their best is 1."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kg import text as analysis
from kg.recall import hops, signals
from kg.recall.index import ENTITY, EVENT, KNOWLEDGE, MEMORY, NONE, Mask, SpaceIndex
from kg.recall.question import Question
from kg.recall.signals import Scores
from kg.schemas.presets import Weights

TokenSource = Callable[[Sequence[int]], dict[int, bytes]]
# How many of the best are compared token by token, beside some others that set the scale.
SHORTLIST = 300
_SAMPLE = 12
# What a turn takes from the one before, more if that asked something; from the one after; and from those two away.
_PREVIOUS, _AFTER_QUESTION, _NEXT, _TWO_AWAY = 0.2, 0.3, 0.25, 0.15
# What makes up for that where there are no turns around.
_ALONE = 0.35
_ONLY_ASKS, _PERSONAL, _ASSISTANT, _ENTITY = -0.05, 0.04, -0.15, -0.3
# Nothing comes by its vector alone below this cosine. Above the next, two texts say the same.
_RELATED, _SAME = 0.2, 0.93
# The least lead over the usual that counts as a whole point: in cosine, and in bits of a token's vector.
_COSINE_GAP, _TOKEN_GAP = 0.2, 30
_DAY = 86_400e6


class Ranked(NamedTuple):
    entry: int
    row: int
    score: float
    why: list[str]
    is_repeat: bool = False


def best(scores: Scores, count: int) -> NDArray[np.intp]:
    """The places of the highest scores, best first; of equals, the later."""
    places = np.arange(len(scores))
    if count < len(scores):
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.lexsort((-places, -scores[places]))][:count]


class Ranking:
    """Its arrays run over the admitted entries only, which `entries` lists."""

    def __init__(
        self,
        index: SpaceIndex,
        question: Question,
        admitted: Mask,
        weights: Weights,
        now: int,
        tokens: TokenSource | None,
        neglect: Scores,
    ) -> None:
        self._index, self._question, self._weights = index, question, weights
        self.entries = np.flatnonzero(admitted)
        self._columns: dict[str, Scores] = {}
        found = signals.keywords(index, question, admitted)
        self._words = self._of_entries(found.rows)
        self._row_scores = found.rows / (found.rows.max() or 1)
        match, total = weights.keywords * _scaled(self._words), weights.keywords
        self._cosines = np.zeros_like(self._words)
        if question.embedding:
            by_row = signals.cosines(index, question.embedding)
            self._cosines, self._row_scores = self._of_entries(by_row), self._row_scores + 2 * by_row
            # What has no vector yet is taken to be as near in meaning as it is in words.
            waiting = self._of_entries(index.rows["scale"]) == 0 if index.unembedded else False
            match += weights.vectors * np.where(waiting, _scaled(self._words), _scaled(self._cosines, _COSINE_GAP))
            total += weights.vectors
        match /= total or 1

        self._nearness: Scores = np.zeros_like(match)
        self._hops = np.zeros(len(match), np.int8)
        if question.nodes and weights.graph:
            strengths, distances = hops.walk(index, question, admitted)
            self._nearness, self._hops = strengths[self.entries], distances[self.entries]
        self._dated = self._in_period()
        self._sessions = _scaled(found.sessions[self._column("session")]) if index.sessions else np.zeros_like(match)
        prior = self._prior(now) - np.float32(weights.attention) * neglect[self.entries]
        self.scores = self._with_context(match) + prior
        if tokens and question.embedding and question.embedding.tokens and weights.tokens:
            prior += weights.coverage * self._refine(match, tokens, total)
            self.scores = self._with_context(match) + prior

    def _column(self, name: str) -> Scores:
        if name not in self._columns:
            self._columns[name] = self._index.entries[name][self.entries]
        return self._columns[name]

    def _of_entries(self, by_row: Scores) -> Scores:
        """An entry is as good as its best chunk."""
        index = self._index
        by_entry = (
            by_row if index.rows.size == index.entries.size else np.maximum.reduceat(by_row, index.entries["first_row"])
        )
        return by_entry[self.entries]

    def best_row(self, entry: int) -> int:
        firsts = self._index.entries["first_row"]
        first, stop = int(firsts[entry]), int(firsts[entry + 1]) if entry + 1 < len(firsts) else self._index.rows.size
        return first + int(self._row_scores[first:stop].argmax()) if stop - first > 1 else first

    def _refine(self, match: Scores, tokens: TokenSource, total: float) -> Scores | float:
        """Improve the shortlist's matches in place. Gives how well each entry's session covers the question."""
        question, share = self._question, self._weights.tokens / (self._weights.tokens + total)
        # A fact or a name is so short that its words and its vector say it all.
        prose = np.flatnonzero(self._column("type") <= MEMORY)
        if not len(prose):
            return 0
        leaders = best(self.scores[prose], SHORTLIST)
        shortlist = np.union1d(leaders, best(match[prose], SHORTLIST))
        # The leaders' neighbours lend them their scores.
        near = self.entries[prose[leaders[: SHORTLIST // 5]]]
        for _ in range(2 * bool(self._index.sessions)):
            near = np.concatenate(
                [near, *(self._index.entries[side][near[near != NONE]] for side in ("previous", "next"))]
            )
        shortlist = np.union1d(shortlist, np.flatnonzero(np.isin(self.entries[prose], near)))
        places = prose[np.concatenate([shortlist, np.linspace(0, len(prose) - 1, _SAMPLE).astype(np.intp)])]
        keys = self._index.rows["key"][[self.best_row(entry) for entry in self.entries[places].tolist()]].tolist()
        stored = tokens(keys)
        has = np.array([bool(stored.get(key)) for key in keys])
        if not (has[:-_SAMPLE].any() and has[-_SAMPLE:].any() and question.embedding):
            return 0
        rows = [stored[key] for key in keys if stored.get(key)]
        by_token = signals.token_matches(question.embedding, question.token_weights, rows)
        count, found = int(has[:-_SAMPLE].sum()), by_token.sum(axis=1)
        places, usual = places[has][:count], found[count:].mean()
        match[places] += share * ((found[:count] - usual) / max(found.max() - usual, _TOKEN_GAP) - match[places])
        if not self._index.sessions:
            return 0
        # A session's turns may each answer a part of the question.
        sessions = self._column("session")
        listed, numbers = np.unique(sessions[places], return_inverse=True)
        together = np.full((len(listed), by_token.shape[1]), -np.inf)
        np.maximum.at(together, numbers, by_token[:count])
        by_session, sums = np.zeros(len(self._index.sessions) + 1), together.sum(axis=1) - usual
        by_session[listed] = sums / max(sums.max(), _TOKEN_GAP)
        return np.asarray(np.where(sessions == NONE, np.maximum(match, 0), by_session[sessions]))

    def _with_context(self, match: Scores) -> Scores:
        entries, strength = self._index.entries, self._weights.context
        if not self._index.sessions:
            return np.asarray(match * np.float32(1 + strength * _ALONE))
        # One longer than the entries, so that NONE finds a zero.
        spread = np.zeros(entries.size + 1, np.float32)
        spread[self.entries] = match
        before, after = self._column("previous"), self._column("next")
        two_before, two_after = (
            np.append(entries[name], NONE)[near] for name, near in (("previous", before), ("next", after))
        )
        around = (
            (_PREVIOUS + _AFTER_QUESTION * entries["asks"][before]) * spread[before]
            + _NEXT * spread[after]
            + _TWO_AWAY * (spread[two_before] + spread[two_after])
        )
        return np.asarray(match + strength * np.where(self._column("session") == NONE, _ALONE * match, around))

    def _in_period(self) -> Scores:
        """1 within the question's period. People tell of things afterwards, so an event just after it counts too."""
        period = self._question.period
        if period is None:
            return np.zeros(len(self.entries), np.float32)
        starts, types = self._column("valid_from"), self._column("type")
        late, early = (starts - period.end) / _DAY, (period.start - starts) / _DAY
        told = np.where(early > 0, 0.5 * np.exp(-np.maximum(early, 0) / 3), np.exp(-np.maximum(late, 0) / 7))
        held = (starts < period.end) & (self._column("valid_to") > period.start) & (types != ENTITY)
        # What merely went on throughout counts only if it is what was asked about.
        changed = (starts >= period.start) | (self._column("valid_to") <= period.end)
        asked = self._nearness > 0.9 * self._nearness.max() if self._nearness.max() > hops.UNASKED else self._words > 0
        return np.asarray(np.where(types == EVENT, told, held & (changed | asked)))

    def _prior(self, now: int) -> Scores:
        question, weights, column = self._question, self._weights, self._column
        age = np.abs(now - column("valid_from")).astype(np.float32) / np.float32(365 * _DAY)
        prior: Scores = (
            weights.graph * self._nearness
            + weights.date * self._dated
            + weights.importance * (column("importance") - np.float32(0.5))
            + weights.confidence * (column("confidence") - np.float32(1))
            + weights.recency / (1 + age)
            + np.float32(_ENTITY) * (column("type") == ENTITY)
        )
        if self._index.sessions or self._index.authors:
            prior += (
                weights.session * self._sessions + _ONLY_ASKS * column("only_asks") + _PERSONAL * column("personal")
            )
            prior += (not question.addresses_assistant) * _ASSISTANT * column("from_assistant")
        if len(question.speakers) == 1:
            prior += weights.speaker * (column("author") == question.speakers[0])
        return prior

    def _answers(self, place: int) -> bool:
        """Whether a hit has most of what the question says besides names and dates, or is very close in meaning."""
        question, row = self._question, self.best_row(int(self.entries[place]))
        dated = set(map(analysis.term, analysis.words(question.period.words if question.period else "")))
        aside = question.name_terms | question.speaker_terms | dated
        rest = {term: rarity for term, rarity in question.terms.items() if term not in aside}
        if not rest or (self._hops[place] and self._nearness[place] > hops.UNASKED):
            return True
        postings = {term: self._index.postings.get(term, ()) for term in rest}
        held = sum(rest[term] for term, rows in postings.items() if bisect_left(rows, row) < bisect_right(rows, row))
        shared, cosine = held / sum(rest.values()), self._cosines[place]
        return bool(shared >= 0.5 or cosine + shared >= (0.8 if aside else 0.5) or (dated and self._dated[place] == 1))

    def top(self, limit: int, wanted: Mask | None = None) -> tuple[list[Ranked], bool]:
        """The best entries that have a reason to come, near-duplicates last, and whether they seem to answer."""
        reason = (self._words > 0) | (self._nearness > 0)
        if self._question.embedding:
            reason |= (self._cosines >= _RELATED) | (self._sessions > 0.5)
        if self._question.period:
            reason |= self._dated == 1
        eligible = np.flatnonzero(reason if wanted is None else reason & wanted[self.entries])
        places = eligible[best(self.scores[eligible], max(200, 3 * limit))].tolist()
        chosen: list[Ranked] = []
        repeats: list[Ranked] = []
        kept: dict[int, list[int]] = {}
        for place in places:
            entry = int(self.entries[place])
            hit = Ranked(entry, self.best_row(entry), float(self.scores[place]), list(self._why(place)))
            if self._repeats(hit, kept):
                repeats.append(hit._replace(why=[*hit.why, "a near-duplicate of a hit above"], is_repeat=True))
            else:
                chosen.append(hit)
            if len(chosen) == limit:
                break
        return (chosen + repeats)[:limit], any(map(self._answers, places[:5]))

    def _repeats(self, hit: Ranked, kept: dict[int, list[int]]) -> bool:
        index = self._index
        if index.entries["type"][hit.entry] in (KNOWLEDGE, ENTITY):
            return False
        keys, scales = index.rows["key"], index.rows["scale"]
        alike = kept.setdefault(int(index.entries["specifics"][hit.entry]), [])
        repeats = bool((keys[alike] == keys[hit.row]).any())
        rows = [row for row in alike[:100] if scales[row]]
        if not repeats and scales[hit.row] and rows:
            dots = index.vectors[rows].astype(np.float32) @ index.vectors[hit.row].astype(np.float32)
            near, own = compress(rows, dots * scales[rows] * scales[hit.row] > _SAME), index.terms_of(hit.row)
            # One may add words to the other. If each has a word that the other lacks, as "on" and "off", they differ.
            repeats = any(own <= other or other <= own for other in map(index.terms_of, near))
        if not repeats:
            alike.append(hit.row)
        return repeats

    def _why(self, place: int) -> Iterator[str]:
        question, hop = self._question, int(self._hops[place])
        if self._words[place] > 0:
            yield "shares words with the query"
        if self._cosines[place] >= _RELATED:
            yield f"is near in meaning ({self._cosines[place]:.2f})"
        if hop:
            yield f"is {hop} {'hop' if hop == 1 else 'hops'} from an entity that the query names"
        elif self._nearness[place]:
            yield "names an entity that the query names"
        if self._sessions[place] > 0.5:
            yield "is in a session that matches"
        if question.speakers == [self._index.entries["author"][self.entries[place]]]:
            yield "was said by the person named"
        if self._dated[place] > 0.5:
            yield "fits the date in the query"


def _scaled(scores: Scores, least_gap: float | None = None) -> Scores:
    """Among a few entries that are all alike, a tiny lead must not be stretched to a whole point."""
    mean, top = scores.mean(), scores.max()
    return np.asarray((scores - mean) / (max(top - mean, least_gap or top / 2) or 1))
