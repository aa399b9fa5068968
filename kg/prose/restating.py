"""Whether two texts say the same. The words of the second are then not listed, so any doubt keeps them apart."""

import re
import unicodedata

from kg.names import fold_name
from kg.prose import lexicon
from kg.prose.clauses import Clause, clauses
from kg.prose.words import AMOUNTS, DAY, read

_ASPECT = ("negated", "past", "future", "able", "rule", "guess", "ends", "history", "only", "passive", "reported")
# The asides that change nothing of what is said. "Always" and "sometimes" do.
_IDLE = frozenset(
    """now nowadays these_days currently presently right_now at_the_moment at_present still as_before actually really
    definitely basically honestly indeed truly simply please fyi btw oh well yes yeah ok okay hi hey thanks also
    as_well just already o'clock""".split()
)
_NARROWING = frozenset({"all", "some", "his", "her", "their", "your"})
_CODE = re.compile(r"(?<!\S)[^\s/]*/\S*\w|`[^`\n]+`")
_PUNCTUATION = ".,;:!\"'“”‘’()—–-`"


def restates(earlier: str, later: str) -> bool:
    olds, news = clauses(earlier), clauses(later)
    # "I ran today" is news each time.
    if any(word.kind == DAY for clause in news for word in (*clause.rest, *clause.when)):
        return False
    if fold_name(earlier).rstrip(".!") != fold_name(later).rstrip(".!") and not (
        len(olds) == len(news) == 1 and says_the_same(olds[0], news[0]) and _particulars(earlier) == _particulars(later)
    ):
        return False
    return _CODE.findall(earlier) == _CODE.findall(later) and cased_alike(earlier, later)


def says_the_same(old: Clause, new: Clause) -> bool:
    def said(clause: Clause) -> list[str]:
        words = (*clause.rest, *clause.former, *clause.when)
        return [word.term for word in words if word.tells or word.low in ("to", "from", "by", "or", "for")]

    if old.about != new.about or old.action != new.action:
        return False
    same_aspect = all(old.has(mark) == new.has(mark) for mark in _ASPECT)
    return bool(old.verb) and same_aspect and not old.has("hedged") and not new.has("hedged") and said(old) == said(new)


def _particulars(text: str) -> list[tuple[str, bool | str]]:
    """All its words and signs but the verbs, so that nothing which a clause leaves out can be lost by joining two."""
    return [
        (word.term if word.tells else word.low, word.kind in AMOUNTS and word.kind)
        for word in read(text, 0, len(text))
        if word.kind or not (word.low in lexicon.VERBS or word.low in _IDLE or word.term == "user" or word.low == "i")
        if word.tells or word.low in _NARROWING or not (word.low[0].isalnum() or word.low[0] in _PUNCTUATION)
    ]


def cased_alike(earlier: str, later: str) -> bool:
    """A plain word may begin with either case. In a flag, a unit or an identifier, case has a meaning."""
    first, second = _spellings(earlier), _spellings(later)
    return all(first[word] == second[word] for word in first.keys() & second.keys())


def _spellings(text: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    words = [word.strip(_PUNCTUATION.replace("-", "")) for word in unicodedata.normalize("NFKC", text).split()]
    for before, word in zip(["", *words], words, strict=False):
        is_unit = before[-1:].isdigit() and len(word) < 4
        plain = not before or (word.replace("'", "").isalpha() and not is_unit)
        found.setdefault(word.casefold(), set()).add(word[:1].lower() + word[1:] if plain else word)
    return found
