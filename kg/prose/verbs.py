"""Finds a clause's verb, by word lists and by what stands around it."""

from typing import NamedTuple

from kg.prose import lexicon
from kg.prose.lexicon import VERBS
from kg.prose.words import NAME, Word

_AUXILIARIES = frozenset("is are am was were has have had do does did".split()) | lexicon.MODALS
_NEGATIONS = frozenset({"not", "never"})
_BEFORE_NOUNS = (
    lexicon.DETERMINERS - {"this", "that", "both", "all"} | lexicon.POSSESSIVES | lexicon.PREPOSITIONS | {"'s"}
)
_BEFORE_BASE_FORMS = _NEGATIONS | {"i", "we", "you", "they", "people", "children", "staff"}
_MODAL_MARKS = {"will": "future", "shall": "future", "can": "able", "must": "rule", "should": "rule", "ought": "rule"}


class Group(NamedTuple):
    """A verb with its auxiliaries. Its marks are: negated, past, perfect, passive, ongoing, future, able and rule."""

    start: int
    stop: int
    verb: str
    marks: frozenset[str] = frozenset()
    plural: bool = False


def _forms(words: list[Word], position: int) -> frozenset[str]:
    if position >= len(words) or words[position].kind:
        return frozenset()
    low = words[position].low
    if low in VERBS:
        return VERBS[low][1]
    if "_" in low:
        return VERBS.get(low.partition("_")[0], ("", frozenset()))[1]
    return frozenset({"past", "participle"} if low.endswith("ed") and len(low) > 5 else ())


def _is_auxiliary(words: list[Word], position: int) -> bool:
    return (
        position < len(words)
        and words[position].low in _AUXILIARIES
        and not words[position].kind
        and not _is_noun(words, position)
    )


def _is_noun(words: list[Word], position: int) -> bool:
    """As in "my will"."""
    return position > 0 and words[position - 1].low in (*lexicon.POSSESSIVES, "the", "a")


def _could_be_verb(words: list[Word], position: int) -> bool:
    forms, before = _forms(words, position), words[position - 1]
    if before.low in _BEFORE_NOUNS or before.low in ("and", "or"):
        return False
    plural = before.low in _BEFORE_BASE_FORMS or before.low.endswith("s")
    plural = plural or any(word.low == "and" for word in words[:position])
    return bool(forms & {"third", "past"}) or ("base" in forms and plural)


def find(words: list[Word], strict: bool = False, commands: bool = False) -> Group | None:
    """With `strict`, no word is taken for a verb by its place alone. With `commands`, the first word is one."""
    if commands or _starts_with_verb(words):
        return _group(words, 0)
    candidates: list[int] = []
    for position in range(1, len(words)):
        if _is_auxiliary(words, position):
            # In "the API tests are slow", what looked like a verb was a noun. Not so if a subject has come since.
            between = words[candidates[0] + 1 : position] if candidates else []
            opened = any(word.low in (*lexicon.PRONOUNS, "that", "who", "when", "and", "but", ",") for word in between)
            if not (opened or (candidates and words[candidates[0] - 1].low in lexicon.PRONOUNS)):
                return _group(words, position)
            break
        if words[position].low in ("that", "who", "where") and not candidates:
            later = [each for each in range(position + 3, len(words)) if _is_auxiliary(words, each)]
            if later:
                return _group(words, later[-1])
        if _could_be_verb(words, position):
            candidates.append(position)
    for position in candidates:
        # Of "the API tests run nightly" and "the deploy script uses", the later word is the verb.
        follows = position + 1 in candidates and words[position - 1].low not in lexicon.PRONOUNS
        named = position == 1 or words[position - 1].kind == NAME or words[position - 1].term in lexicon.PEOPLE
        nouny = lexicon.base_of(words[position].low) in lexicon.NOUNY and words[position - 1].low != "user"
        if not (follows and nouny) or (named and not _takes_complement(words, position + 1)):
            return _group(words, position)
    return None if strict else _guessed(words)


def _takes_complement(words: list[Word], position: int) -> bool:
    following = words[position + 1] if position + 1 < len(words) else None
    return bool(following and (following.kind or not following.tells) and "base" in _forms(words, position))


def _guessed(words: list[Word]) -> Group | None:
    for position, word in enumerate(words[1:], 1):
        before = words[position - 1]
        agrees = before.low in ("i", "we", "they") or (word.low.endswith("s") and before.tells)
        if word.tells and not word.kind and agrees:
            return Group(position, position + 1, word.low.removesuffix("s"))
    return None


def _starts_with_verb(words: list[Word]) -> bool:
    """As a note does: "Lives in Oslo", "Moved to Lima", "Use tabs"."""
    if not words or not (_forms(words, 0) & {"third", "past", "base"} or words[0].low in ("never", *_AUXILIARIES)):
        return False
    if _is_auxiliary(words, 0):
        return words[0].low not in ("will", "may") or not (_could_be_verb(words, 1) or _is_auxiliary(words, 1))
    if _forms(words, 0) == {"past", "participle"} and len(words) > 1 and (words[1].kind or not words[1].tells):
        return True
    opens = next((n for n, word in enumerate(words) if word.low in ("that", "when", "and", "but", ",")), len(words))
    return not any(
        _is_auxiliary(words, each)
        or (
            _could_be_verb(words, each)
            and each + 1 < len(words)
            and (each > 1 or words[0].low not in ("use", "prefer", "avoid", "never"))
        )
        for each in range(1, min(opens, 5))
    )


def starts_clause(words: list[Word]) -> bool:
    """Whether these words, after a conjunction, have a verb of their own."""
    group = find(words[:7], strict=True)
    if group is None or group.start:
        return bool(group) and not any(word.low in ("and", "but", ",") for word in words[: group.start if group else 0])
    known = words[0].low in VERBS and (len(words) > 1 or "past" in _forms(words, 0)) and words[0].low != "back"
    return _is_auxiliary(words, 0) or known


def _group(words: list[Word], start: int) -> Group:
    position, marks, verb = start, set[str](), ""
    if start and words[start - 1].low in _NEGATIONS:
        start, marks = start - 1, {"negated"}
    first = _forms(words, position)
    if _is_past(words, position):
        marks.add("past")
    while position < len(words):
        word, base = words[position].low, lexicon.base_of(words[position].low)
        following = position + 1 + (position + 1 < len(words) and words[position + 1].low in _NEGATIONS)
        forms = _forms(words, following)
        if word in _NEGATIONS:
            marks.add("negated")
        elif word in lexicon.MODALS:
            # "May now" gives leave, where "may" alone could be a guess.
            marks.add(_MODAL_MARKS.get(word, "guess" if word == "may" else "hedged"))
        elif base == "do" and (following > position + 1 or ("base" in forms and word != "do")):
            pass
        elif base == "have" and "participle" in forms and not _is_adjective(words, following):
            marks.add("perfect")
        elif base in ("be", "get") and forms & {"participle", "ing"} and not _is_state(words[following].low):
            marks.add("ongoing" if "ing" in forms else "passive")
            marks.update(["became"] * (word == "got"))
        else:
            verb = base if word in VERBS or "_" in word else lexicon.term(word)
            position += 1
            break
        position += 1
    while position < len(words) and words[position].low in (*_NEGATIONS, "no") and words[position].kind != NAME:
        marks.add("negated")
        position += 1
    return Group(
        start, position, verb or "be", frozenset(marks), plural=first == {"base"} or words[start].low == "were"
    )


def _is_state(word: str) -> bool:
    """ "Unpublished" and "gone" are no verbs in the passive."""
    return word in ("gone", "sold_out") or (
        word.startswith(("un", "dis")) and word not in VERBS and word != "undergoing"
    )


def _is_past(words: list[Word], position: int) -> bool:
    """ "Put" and "set" look the same in the present, where their subject agrees with that."""
    forms = _forms(words, position)
    if not forms >= {"past", "base"}:
        return "past" in forms
    before = words[position - 1].low if position else "i"
    agrees = before in ("i", "we", "they") or before.endswith("s")
    moves = words[position].low in ("quit", "cut", "let", "shut", "hit") or any(
        word.low in ("to", "up_to") for word in words
    )
    return not agrees or moves


def _is_adjective(words: list[Word], position: int) -> bool:
    """As in "has limited storage"."""
    return words[position].low in ("unlimited", "limited", "mixed", "heated", "assigned", "reserved", "advanced")
