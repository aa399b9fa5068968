"""The graph signal: facts near the entities that a question names, through facts that the filters admit."""

import numpy as np
from numpy.typing import NDArray

from kg import text as analysis
from kg.predicates import vocabulary
from kg.recall.index import MEMORY, NONE, SpaceIndex
from kg.recall.question import Question

_BEAM = 6
_MOST_HOPS = 4
# What a hop keeps of its strength: against the edge's direction, and through a predicate that was not asked about.
_BACKWARDS = 0.6
UNASKED = 0.7
_ONWARD = 0.92
# From an entity with more facts than this, each one counts for less.
_ROOMY = 8
_WEAKEST = 0.15


def _asked(index: SpaceIndex, question: Question, predicate: int) -> bool:
    name = index.predicates.names[predicate]
    names = [name, *_OTHER_NAMES.get(name, ())]
    words = (word for each in names for word in each.split("_") if word not in analysis.STOP_WORDS)
    return any(analysis.term(word) in question.terms for word in words)


_OTHER_NAMES: dict[str, list[str]] = {}
for _meaning in vocabulary().values():
    _OTHER_NAMES.setdefault(_meaning.stands_for or _meaning.name, []).append(_meaning.name)


def walk(
    index: SpaceIndex, question: Question, admitted: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
    """Each entry's strength and hops. The walk goes past two hops only if the question names more relations."""
    strengths, distances = np.zeros(index.entries.size, np.float32), np.zeros(index.entries.size, np.int8)
    subjects, objects, predicates = (index.entries[name] for name in ("subject", "object", "predicate"))
    strongest = max(question.nodes.values(), default=0) or 1
    frontier = {node: telling / strongest for node, telling in question.nodes.items()}
    visited: set[int] = set()
    asked: dict[int, bool] = {}
    for hop in range(1, _MOST_HOPS + 1):
        if hop > 2 and sum(asked.values()) < hop - 2:
            break
        reached: dict[int, float] = {}
        for node, strength in sorted(frontier.items(), key=lambda each: -each[1])[:_BEAM]:
            visited.add(node)
            edges = np.array(index.edges.get(node, ()), dtype=np.intp)
            edges = edges[admitted[edges] & ((distances[edges] == 0) | (distances[edges] == hop))]
            kinds = predicates[edges].tolist()
            asked |= {kind: _asked(index, question, kind) for kind in set(kinds) - asked.keys()}
            outward = subjects[edges] == node
            leaving = int(outward.sum())
            out, back = (min(1.0, _ROOMY / max(1, count)) ** 0.25 for count in (leaving, len(edges) - leaving))
            fit = np.array([1.0 if asked[kind] else UNASKED for kind in kinds])
            gained = strength * fit * np.where(outward, out, back * _BACKWARDS ** min(hop, 2))
            strengths[edges], distances[edges] = np.maximum(strengths[edges], gained), hop
            best = np.argsort(-gained, kind="stable")[: 2 * _BEAM]
            for far, value in zip(
                np.where(outward, objects[edges], subjects[edges])[best].tolist(), gained[best].tolist(), strict=True
            ):
                if far != NONE and value > _WEAKEST:
                    reached[far] = max(reached.get(far, 0), value * _ONWARD)
        frontier = {node: strength for node, strength in reached.items() if node not in visited}
    if question.speakers:
        # Who spoke is a signal of its own. All of a speaker's turns are about them, so an unasked fact has no lead.
        strengths = np.maximum(strengths - UNASKED, 0) / np.float32(1 - UNASKED)
    # Prose that names an entity is as near as a fact about it that was not asked for.
    named = question.name_terms - question.speaker_terms
    if terms := [term for term in question.terms if term in named and term in index.postings]:
        naming = index.rows["entry"][np.array(index.postings[max(terms, key=question.terms.__getitem__)])]
        strengths[naming[index.entries["type"][naming] <= MEMORY]] = UNASKED
    return strengths, distances
