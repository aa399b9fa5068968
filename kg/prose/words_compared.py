"""How two words stand to each other: the same value, rival values, or neither."""

from collections.abc import Sequence

from kg.prose import lexicon
from kg.prose.clauses import Clause
from kg.prose.words import AMOUNTS, CALENDAR, DATE, NAME, NUMBER, OFTEN, RANK, TIME, Word

TEMPORAL = CALENDAR | {TIME}
_NEGATING_PREFIXES = ("un", "in", "dis", "non", "non-", "im", "ir", "il", "de")
_MEASURES = ("length", "weight", "volume", "size", "duration")
_WEIGHTLESS = frozenset(map(lexicon.term, "new old number it me us them total too another".split()))


def opposed(one: str, other: str) -> bool:
    if one.rpartition("-")[0] == other.rpartition("-")[0]:
        one, other = one.rpartition("-")[2], other.rpartition("-")[2]
    short, long = sorted((one, other), key=len)
    negations = (long.removeprefix(prefix) for prefix in _NEGATING_PREFIXES if long.startswith(prefix))
    prefixed = len(short) > 3 and any(lexicon.term(each) == lexicon.term(short) for each in negations)
    return prefixed or lexicon.term(other) in lexicon.OPPOSITES.get(lexicon.term(one), ())


def same_value(one: Word, other: Word) -> bool:
    kinds = {one.kind, other.kind}
    if one.term == other.term:
        return len(kinds) == 1 or not kinds <= AMOUNTS - {NUMBER}
    if kinds <= {TIME, NUMBER} and TIME in kinds:
        # "At 9" is "9:00" and "9 am".
        first, second = (each.term if each.kind == TIME else f"{each.term}:00" for each in (one, other))
        return first.startswith(second) or second.startswith(first)
    if len(kinds) == 1 and one.kind in _MEASURES:
        # An amount in other units is rounded.
        units = {each.low.lstrip("0123456789., -")[:1] for each in (one, other)}
        return len(units) > 1 and abs(float(one.term) - float(other.term)) <= 0.025 * abs(float(one.term))
    if kinds <= {NUMBER, NAME} and any(
        longer.term.startswith(f"{shorter.term}.") for longer, shorter in ((one, other), (other, one))
    ):
        # Version 3.12 is version 3.
        return True
    if kinds == {DATE}:
        return one.term.startswith(other.term) or other.term.startswith(one.term)
    return other.term in lexicon.OVERLAPPING.get(one.term, ())


def rivals(one: Word, other: Word, loosely: bool = False) -> bool:
    """Whether two different words are values of one kind. `loosely`, a weekday and a date are."""
    kinds = {one.kind, other.kind}
    if kinds <= AMOUNTS | TEMPORAL:
        if len(kinds) == 1 or (NUMBER in kinds and not kinds & (CALENDAR | {OFTEN, RANK})):
            return True
        return loosely and (kinds <= CALENDAR | {RANK} or kinds <= AMOUNTS - {OFTEN, RANK})
    if kinds == {NAME} and one.low[0].isdigit() and other.low[0].isdigit():
        return True
    if "free" in (one.low, other.low) and kinds & {"dollars", "euros", "pounds", "yen"}:
        return True
    kind = lexicon.KINDS.get(one.term)
    return opposed(one.low, other.low) or (kind is not None and kind == lexicon.KINDS.get(other.term))


def only_in(clause: Clause, other: Clause) -> list[Word]:
    others = (*other.told, *other.subject)
    return [
        word
        for word in clause.told
        if word.term not in _WEIGHTLESS and word.term != other.action
        if not any(same_value(word, each) for each in others)
    ]


def nested(first: Sequence[Word], second: Sequence[Word]) -> bool:
    """Whether one place may lie within the other."""
    one, other = (lexicon.reach(lexicon.term("_".join(word.low for word in each))) for each in (first, second))
    return one != other


def close_in_size(one: Word, other: Word) -> bool:
    try:
        return abs(float(one.term) - float(other.term)) <= 0.1 * abs(float(one.term))
    except ValueError:
        return False


def abbreviates(first: Sequence[Word], second: Sequence[Word]) -> bool:
    short, long = sorted((first, second), key=lambda words: sum(len(word.low) for word in words))
    letters = "".join(word.low for word in short).replace(".", "")
    written = [word.low for word in long]
    begins = len(letters) > 2 and len(written) == 1 and written[0].startswith(letters)
    return letters.isalpha() and (begins or (len(letters) > 1 and letters == "".join(word[0] for word in written)))
