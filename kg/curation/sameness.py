"""Whether two texts say the same, and whether two names may be one entity's. In doubt, they do not."""

import re
import unicodedata

from rapidfuzz.distance import OSA

from kg import text as analysis
from kg.prose.restating import cased_alike, restates
from kg.tokens import count_tokens

_ASIDE = (
    r"(?:just )?(?:(?:a |quick |side )*note(?: that| to self)?|to note|fyi|btw|(?:as a |a )?reminder"
    r"|remember(?: that)?|by the way|for the record|for reference|as (?:i|we) (?:said|mentioned)|like i said"
    r"|as (?:mentioned|noted)(?: before| earlier)?|again|to repeat|to recap|so you know|you know|well|so|oh|ok|okay"
    r"|also|anyway|honestly|hey|um|uh|p\.?s|i mean|thanks)"
)
# An aside is set off by punctuation: "Well, …", "… (FYI)".
_ASIDES = re.compile(
    rf"(?:^|(?<=[.!?:] ))(?:(?:{_ASIDE}\s*[,:.!–—-]+|fyi|btw)\s+)+(?=\S)"
    rf"|\s*[,(]\s*(?!well|so\)|also){_ASIDE}[).!\s]*$|\s+(?:fyi|btw)\W*$"
)
_CONTRACTIONS = (
    (r"\bcan'?t\b|\bcannot\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b|(?:(?<=\bdo)|(?<=\bdid)|(?<=\bis)|(?<=\bdoes))nt\b", " not"),
    (r"\bi'?m\b", "i am"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"\b(it|that|there|he|she|what|here|how|who)'s\b", r"\1 is"),
    (r"\s&\s", " and "),
)
_IDLE = frozenset({"the", "really", "actually", "basically", "please", "very"})
# Punctuation counts inside a word, as in `db.prod`, beside a figure, as in 6" and (500), and in "No, deploy".
_BETWEEN_WORDS = re.compile(r"(?:\s|[—–…]|\.{3}|(?<=\s)-+(?=\s))+")
_AROUND_A_WORD = re.compile(
    r"^[\"'“(\[]+(?!\d+\))|(?:[.;:!?”\])]|(?<!\bno)(?<!\bnot),|(?<!\d)[\"'])+$|(?<=[a-z])'(?=[a-z])"
)
_CODE = re.compile(r"`[^`]*`|(?<!\w)-{1,2}[a-zA-Z]\w*|://\S+")
_WORDS_A_SLIP = 8
_SHORTEST_SWAP, _SHORTEST_DROP = 4, 6
_LEGAL_FORMS = frozenset("inc ltd llc corp corporation co company gmbh plc the".split())


def _tokens(text: str) -> list[str]:
    plain = _ASIDES.sub("", " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split()))
    for short, long in _CONTRACTIONS:
        plain = re.sub(short, long, plain)
    tokens = [token for word in _BETWEEN_WORDS.split(plain) if (token := _AROUND_A_WORD.sub("", word))]
    # "Not very good" is not "not good".
    return [
        token for before, token in zip(["", *tokens], tokens, strict=False) if token not in _IDLE or before == "not"
    ]


def _is_slip(one: str, other: str, names: set[str]) -> bool:
    """Two letters swapped, or one dropped from within a long word; and only one of the spellings is a common word."""
    short, long = sorted((one, other), key=len)
    if not (one + other).isalpha() or names & {one, other} or one[0] != other[0] or OSA.distance(one, other) != 1:
        return False
    swapped = len(short) >= _SHORTEST_SWAP and sorted(one) == sorted(other)
    dropped = len(long) > len(short) >= _SHORTEST_DROP and one[-1] == other[-1]
    return (swapped or dropped) and (count_tokens(f" {one}") == 1) != (count_tokens(f" {other}") == 1)


def says_the_same(one: str, other: str) -> bool:
    if restates(one, other):
        return True
    first, second = _tokens(one), _tokens(other)
    endings = {text.rstrip()[-1] for text in (one, other)}
    if not first or len(first) != len(second) or ("?" in endings and endings & {".", "!"}):
        return False
    recased = len(first) >= _WORDS_A_SLIP and any(text.islower() or text.isupper() for text in (one, other))
    if _CODE.findall(one) != _CODE.findall(other) or not (recased or cased_alike(one, other)):
        return False
    names = {word.casefold() for text in (one, other) for word in re.findall(r"\b[A-Z]\w+", text)}
    differing = [pair for pair in zip(first, second, strict=True) if pair[0] != pair[1]]
    return len(differing) <= (len(first) + 3) // _WORDS_A_SLIP and all(_is_slip(*pair, names) for pair in differing)


def particulars(texts: list[str]) -> set[str]:
    """The numbers, negations and names that a new wording must neither lose nor invent."""
    tokens = {token for text in texts for token in _tokens(text)}
    return {figure for token in tokens for figure in re.findall(r"-?\d+(?:[.,]\d+)*", token)} | {
        "not" for token in tokens if token.rstrip(",") in ("not", "no", "never")
    }


def keeps_the_particulars(old: list[str], new: list[str]) -> bool:
    def names_missing(texts: list[str], others: list[str]) -> bool:
        words = {word for text in others for word in analysis.words(text)}
        names = (name for text in texts for name in re.findall(r"(?<=[^.!?:\n] )[A-Z]\w+", text))
        return any(not words.issuperset(analysis.words(name)) for name in names)

    return particulars(old) == particulars(new) and not names_missing(old, new) and not names_missing(new, old)


def may_be_one(name: str, other: str) -> bool:
    """ "Dock 14" is not "Dock 15", nor "C++ team" "C# team"."""
    first, second = ([word for word in analysis.words(each) if word not in _LEGAL_FORMS] for each in (name, other))
    if not (first and second) or re.findall(r"\d+|[+#]", name) != re.findall(r"\d+|[+#]", other):
        return False
    if "".join(first) == "".join(second) or sorted(first) == sorted(second):
        return True
    if (
        len(first) != len(second)
        or len(first) < 2
        or len(pairs := [each for each in zip(first, second, strict=True) if each[0] != each[1]]) > 1
    ):
        return False
    short, long = sorted(pairs[0], key=len)
    is_initial = len(short) == 1 and long.startswith(short) and first[-1] == second[-1]
    return long.isalpha() and (is_initial or (len(short) >= 6 and OSA.distance(short, long) == 1))
