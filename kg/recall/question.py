"""What a query asks for: its terms, the people and entities that it names, and its embedding."""

import math
import re
from dataclasses import dataclass, field

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kg import text as analysis
from kg.dates import Period
from kg.mentions import longest
from kg.recall.index import SpaceIndex
from kg.recall.models import Embedding

_LETTERS = re.compile(r"[^\W\d_]{4,}")
_ABOUT_THE_ASSISTANT = re.compile(r"\byour?\b", re.IGNORECASE)
_MOST_TERMS = 64


@dataclass
class Question:
    terms: dict[str, float]  # With their inverse document frequency.
    speaker_terms: set[str]
    speakers: list[int]
    nodes: dict[int, float]  # The entities that it names, with how telling each name is.
    # The terms of those names.
    name_terms: set[str]
    respelt: dict[str, str]
    # It has only words that say nothing by themselves, so nothing but those words can match.
    literal: bool
    addresses_assistant: bool
    period: Period | None = None
    embedding: Embedding | None = None
    token_weights: list[float] = field(default_factory=list)


def rarity(index: SpaceIndex, term: str) -> float:
    count = min(len(index.postings.get(term, ())), index.rows.size)
    return math.log(1 + (index.rows.size - count + 0.5) / (count + 0.5))


def read(index: SpaceIndex, query: str, known_at: int) -> Question:
    respelt: dict[str, str] = {}
    text = _LETTERS.sub(lambda found: _respell(index, found[0], query.islower(), known_at, respelt), query)
    words = analysis.words(text)
    content = [word for word in words if word not in analysis.STOP_WORDS]
    terms = {term: rarity(index, term) for term in map(analysis.term, content or words)}
    names = {number: analysis.words(name) for name, number in index.authors.items() if name[:1] in text.casefold()}
    speakers = [number for number, name in names.items() if name and name[0] in content]

    directory = index.directory(known_at)
    nodes: dict[int, float] = {}
    name_terms: set[str] = set()
    # What memories are about has a node under its own name, whether or not it is an entity.
    for name in longest(index.spotter.spot(text), lambda name: name in index.nodes or bool(directory.named(name))):
        own_terms = list(map(analysis.term, analysis.words(name)))
        name_terms.update(own_terms)
        keys = [name, *(directory.root(each).id for each in directory.named(name)[:8])]
        nodes |= {index.nodes[key]: sum(terms.get(each, 0) for each in own_terms) for key in keys if key in index.nodes}
    return Question(
        dict(sorted(terms.items(), key=lambda each: -each[1])[:_MOST_TERMS]),
        {analysis.term(word) for number in speakers for word in names[number]},
        speakers,
        nodes,
        name_terms,
        respelt,
        literal=not content,
        addresses_assistant=bool(_ABOUT_THE_ASSISTANT.search(text)),
    )


def _respell(index: SpaceIndex, written: str, all_lower_case: bool, known_at: int, respelt: dict[str, str]) -> str:
    """A word that the space has never held, but that is a slip away from a name in it."""
    word = "".join(analysis.words(written)[:1])
    ordinary = written.islower() and len(word) < (5 if all_lower_case else 7)
    if ordinary or len(word) < 4 or word in analysis.STOP_WORDS or analysis.term(word) in index.postings:
        return written
    known = [each for each, since in index.name_words.get(word[0], {}).items() if since <= known_at]
    nearest = process.extractOne(word, known, scorer=OSA.distance, score_cutoff=1 + (len(word) > 7))
    if nearest is None:
        return written
    respelt[written] = nearest[0].title()
    return respelt[written]
