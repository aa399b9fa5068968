"""A one-sentence memory as an edge from what it is about to what it names, so that recall can walk through prose."""

from itertools import groupby
from typing import NamedTuple

from kg.names import fold_name
from kg.prose import lexicon
from kg.prose.clauses import Clause, clauses_at, sentences
from kg.prose.words import NAME, Word

_LONGEST_TEXT = 240
_INSIDE_NAMES = frozenset({"of", "the", "and", "de", "du", "in", "as", "a", "&", ",", "'s", "-", "for", "on", "to"})
_MOST_WORDS = 4


class Link(NamedTuple):
    subject: str
    relation: str  # Its words, joined as a predicate's are.
    object: str


def link_in(text: str) -> Link | None:
    spans = [] if len(text) > _LONGEST_TEXT else list(sentences(text))
    found = clauses_at(text, *spans[0]) if len(spans) == 1 else []
    if len(found) != 1 or not (found[0].subject and found[0].told) or found[0].has("hedged", "negated"):
        return None
    clause = found[0]
    subject, target = _names(clause.subject) or _plain_subject(clause), _names(clause.rest) or _last_phrase(clause)
    if not (subject and target):
        return None
    (first, last), (start, end) = ((words[0].start, words[-1].end) for words in (subject, target))
    between = f"{text[:first]} {text[last:start]}".lower().split()
    predicate = [clause.relation.predicate] if clause.relation and clause.relation.predicate else []
    return Link(fold_name(text[first:last]), "_".join(predicate + between), fold_name(text[start:end]))


def _names(words: tuple[Word, ...]) -> list[Word]:
    """From its first name to the last that small words join to it."""
    runs = (
        list(run) for inside, run in groupby(words, lambda word: bool(word.kind) or word.low in _INSIDE_NAMES) if inside
    )
    for run in runs:
        if named := [position for position, word in enumerate(run) if word.kind == NAME]:
            return run[named[0] : max(position for position, word in enumerate(run) if word.kind) + 1]
    return []


def _plain_subject(clause: Clause) -> list[Word]:
    words = list(clause.subject)
    bare = len(words) <= _MOST_WORDS and all(
        word.tells and word.low not in lexicon.PRONOUNS | {"user"} for word in words
    )
    return words if bare else []


def _last_phrase(clause: Clause) -> list[Word]:
    *_, (tells, run) = ((tells, list(run)) for tells, run in groupby(clause.rest, lambda word: word.tells))
    return run if tells and len(run) <= _MOST_WORDS else []
