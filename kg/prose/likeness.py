"""What the words alone show, where the parse of two short texts gave nothing. It closes nothing."""

from functools import lru_cache
from typing import NamedTuple

from kg.prose import lexicon, values
from kg.prose.clauses import LONGEST_SENTENCE, Clause, clauses
from kg.prose.verdict import Finding, Verdict
from kg.prose.words import AMOUNTS, NAME, NUMBER, Word, read
from kg.prose.words_compared import TEMPORAL, rivals, same_value

_NEGATIONS = frozenset({"no", "not", "never", "nobody", "nothing", "none", "no-one"})
_PASSED_OVER = frozenset({*".,!", "a", "an", "the", "do", "does"})
_LONGEST_DIFFERENCE = 3
_MOST_WORDS = 20


def by_likeness(earlier: str, later: str) -> Finding | None:
    if max(len(earlier), len(later)) > LONGEST_SENTENCE or "?" in earlier + later:
        return None
    old, new = (_text(text) for text in (earlier, later))
    if not (old.clauses and new.clauses) or max(len(old.words), len(new.words)) > _MOST_WORDS:
        return None
    if new.has("added", "history", "still") or old.has("hedged") != new.has("hedged"):
        return None
    if _is_near_copy(old, new):
        return Finding(Verdict.RELATED, "it says nearly the same, with one thing changed")
    if _revisits(old, new) or _recounts(old, new):
        return Finding(Verdict.RELATED, "it tells of a change to the same thing")
    return None


class _Text(NamedTuple):
    words: list[Word]
    clauses: tuple[Clause, ...]

    def has(self, *marks: str) -> bool:
        return any(clause.has(*marks) for clause in self.clauses)

    @property
    def terms(self) -> set[str]:
        idle = lexicon.ASIDES | lexicon.PRONOUNS | lexicon.MODALS | _NEGATIONS | {"user", "me", "us"}
        return {word.term for word in self.words if word.tells and word.low not in idle} - lexicon.LIGHT


@lru_cache(maxsize=4096)
def _text(text: str) -> _Text:
    return _Text([word for word in read(text, 0, len(text)) if word.low not in _PASSED_OVER], clauses(text))


def _shared(first: list[Word], second: list[Word]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (one, other) in pairs if one.term != other.term), min(len(first), len(second)))


def _is_near_copy(old: _Text, new: _Text) -> bool:
    """Word for word the same but in one place. What has happened once may happen again, so it must tell of a state."""
    before = _shared(old.words, new.words)
    after = _shared(old.words[before:][::-1], new.words[before:][::-1])
    gone, come = (each.words[before : len(each.words) - after] for each in (old, new))
    lead, tail = old.words[:before], old.words[len(old.words) - after :]
    if not (gone or come) or not (lead or tail):
        return False
    if old.clauses[-1].has("past", "perfect"):
        # But what was founded or written has its one maker for good.
        by_whom = old.clauses[-1].has("passive") and any(word.low == "by" for word in lead)
        return by_whom and all(words and words[0].kind == NAME for words in (gone, come))
    if not any(word.tells or word.low.isalpha() for word in (*gone, *come)):
        return bool(gone and come)  # "Build ✅" and "Build ❌".
    if sorted(word.term for word in gone) == sorted(word.term for word in come):
        return bool(lead) and (len(gone) > 3 or gone[1].low not in ("and", "or")) and not _is_list(gone)
    denied = [[word.term for word in words if word.low not in _NEGATIONS] for words in (gone, come)]
    if (len(denied[0]) < len(gone)) != (len(denied[1]) < len(come)):
        return denied[0] == denied[1] or (not lead and min(map(len, denied)) == 0 and max(map(len, denied)) == 1)
    return bool(gone and come) and _takes_the_place(old.clauses[-1], lead, gone, come, tail)


def _is_list(words: list[Word]) -> bool:
    return any(word.low in ("and", "or") for word in words) and not any(word.low == "for" for word in words)


def _takes_the_place(old: Clause, lead: list[Word], gone: list[Word], come: list[Word], tail: list[Word]) -> bool:
    # A name counts as one word, however long it is.
    sizes = [1 if _is_one_name(words) else len(words) for words in (gone, come)]
    if max(sizes) > _LONGEST_DIFFERENCE or not any(word.low in lexicon.VERBS for word in lead):
        return False
    if (old.verb and old.subject and gone[0].start < old.subject[-1].end) or old.has("negated", "able"):
        return False
    if old.action in values.FEELINGS or old.verb in values.COLLECTING or values.nested_names(gone, come):
        return False
    if any(word.term in lexicon.GATHERING for word in lead) or any(
        same_value(one, other) for one in gone for other in come
    ):
        return False
    told = [[word for word in words if word.tells] for words in (gone, come)]
    if len(told[0]) == len(told[1]) > 0 and all(map(_are_alternatives, *told)):
        # Of two differences, one says when or where the other applies.
        return (len(told[0]) == 1 and not old.has("roughly")) or (
            told[0] == gone and all(word.kind not in AMOUNTS for word in gone)
        )
    kinds = [{word.kind for word in words} for words in told]
    if kinds[0] != kinds[1] or not kinds[0] <= {"", NAME}:
        return False
    if values.takes_many(old) and (old.verb not in lexicon.SINGLE or old.verb in ("run", "manage")):
        return False
    return sum(word.tells for word in (*lead, *tail)) > (1 if kinds[0] == {NAME} else 2)


def _is_one_name(words: list[Word]) -> bool:
    return all(word.kind == NAME or word.low == "of" for word in words)


def _are_alternatives(one: Word, other: Word) -> bool:
    units = all(word.low.removesuffix("s") in lexicon.UNITS for word in (one, other))
    kin = one.term in lexicon.PEOPLE and other.term in lexicon.PEOPLE
    return units or kin or rivals(one, other)


def _revisits(old: _Text, new: _Text) -> bool:
    """The later says that something is no longer as it was, and has most of the earlier's words."""
    announced = new.has("changed", "replaces", "ceased", "ends") or any(
        word.low in lexicon.DISPLACING for word in new.words
    )
    if not announced or old.has("negated", "ends", "ceased", "began") or _are_about_others(old, new):
        return False
    figures = {word.term for word in old.words if word.kind in AMOUNTS | TEMPORAL}
    named = {word.term for word in old.clauses[0].subject if old.clauses[0].personal}
    wanted = old.terms - figures - named
    same_habit = old.clauses[0].action == new.clauses[0].action and values.takes_many(old.clauses[0])
    if (same_habit and not new.has("replaces")) or (old.has("past") and not new.has("became")):
        return False
    return bool(wanted) and 2 * len(wanted & new.terms) >= len(wanted)


def _recounts(old: _Text, new: _Text) -> bool:
    """ "Passwords must be 8 characters long" and "the password length is 12 characters"."""
    first, second = old.clauses[0], new.clauses[0]
    if old.has("past", "perfect") or new.has("past", "perfect") or _are_about_others(old, new):
        return False
    narrower = first.about <= second.about and first.verb == second.verb
    if narrower or first.about == second.about or (first.head and second.head and first.head.term == second.head.term):
        return False
    counts = [_counts(each) for each in (old, new)]
    differs = any(counts[1].get(unit, amount) != amount for unit, amount in counts[0].items())
    return differs and (first.about <= new.terms or second.about <= old.terms or len(old.terms & new.terms) > 2)


def _counts(text: _Text) -> dict[str, str]:
    """Its amounts, by what they count."""
    following = [word.term for word in text.words[1:]]
    return {
        after if word.kind == NUMBER else word.kind: word.term
        for word, after in zip(text.words, [*following, ""], strict=True)
        if word.kind in AMOUNTS
    }


def _are_about_others(old: _Text, new: _Text) -> bool:
    """Whether each is about somebody or something that the other does not speak of."""
    subjects = [each.clauses[0].about - {"i", "we"} for each in (old, new)]
    missing = [subjects[0] - new.terms, subjects[1] - old.terms]
    return bool(missing[0] and (missing[1] or old.clauses[0].personal))
