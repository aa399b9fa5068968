"""What a name is the name of, as far as its spelling and the words around it show."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from kg.prose import lexicon
from kg.prose.words import NAME, NUMBER, Word

# A capital within a word, a digit, a path or an extension. Not so McAllen, DeKalb or D.C.
_TECHNICAL = re.compile(
    r"(?!Ma?c[A-Z]|(?:De|Du|La|Le)[A-Z])[A-Za-z]*[a-z][A-Z]|[A-Z]{2,}[a-z]{2}|\D+\d|.*(?:[_/+#`]|\w\.[a-z]{2})"
)
_INITIALS_OF_PLACES = frozenset(
    "nyc usa uae ksa drc png prc slc okc atl dfw pdx stl nola dtla cdmx nsw qld gta dmv pei bvi usvi jhb".split()
)
# Letters that products avoid, or the ending of a town's name.
_SPELT_AS_A_PLACE = re.compile(
    r".*[^\x00-\x7f].*|.{3,}(?:ville|burgh?|bury|borough|ford|field|haven|brook|mouth|chester|ington|dale|wich|shire)"
)
_QUARTERS = re.compile(r"(?:north|south|east|west)+(?:ern)?|central|upper|lower|greater|upstate|rural|sunny|the|of")
_PRODUCT_WORDS = frozenset("cloud pro studio code os ai db sql cli api sdk ide plan tier framework mode".split())


def _name(words: Sequence[Word]) -> list[Word]:
    return list(takewhile(lambda word: word.kind == NAME, words))


def is_tool(words: Sequence[Word]) -> bool:
    """Whether they begin with a product or a technology, and so with no place."""
    words = words[bool(words) and words[0].low == "the" :]
    if not (name := _name(words)):
        return bool(words) and words[0].low in lexicon.TOOLS and not (words[1:] and words[1].tells)
    first, after = name[0], words[len(name) :][:1]
    # "Python 3", but not "Dublin 4" or "District 7", which the lists cannot tell from it unless it has a dot.
    versioned = any(word.kind == NUMBER and not word.low.isdigit() and word.low[-1].isdigit() for word in after)
    initials = len(name) == 1 and first.written.isupper() and first.low.isalpha() and 2 < len(first.low) < 6
    # "Spring Hill" and "Rust Belt" only begin as a tool does.
    listed = all(word.low in lexicon.TOOLS for word in name) or "_".join(word.low for word in name) in lexicon.TOOLS
    return (
        listed
        or versioned
        or (initials and first.low not in _INITIALS_OF_PLACES)
        or (len(name) > 1 and name[-1].low in _PRODUCT_WORDS and first.low not in ("st", "saint"))
        or bool(_TECHNICAL.match(first.written))
    )


def is_place(words: Sequence[Word]) -> bool:
    """Whether they surely begin with somewhere to live: "Lima", "Skreia, Norway", "a flat by the sea"."""
    words = list(dropwhile(lambda word: _QUARTERS.fullmatch(word.low), words)) or words
    phrase = list(takewhile(lambda word: word.low not in (*lexicon.PREPOSITIONS, ",", "and"), words))
    told = [word for word in phrase if word.tells and word.kind in ("", NAME)]
    if not told:
        return False
    first, last, after = told[0], told[-1], words[len(phrase) :]
    name = "_".join(part for word in told for part in re.findall(r"[^\W_]+", word.low))
    if name in lexicon.place_names() or name in _INITIALS_OF_PLACES or last.low in lexicon.PLACE_WORDS:
        return True
    if last.kind != NAME:
        return last.low in lexicon.HOMES
    within = len(after) > 1 and after[0].low == "," and after[1].kind == NAME and is_place(after[1:])
    return within or first.low in lexicon.PLACE_WORDS or bool(_SPELT_AS_A_PLACE.fullmatch(last.low))


def is_firm(words: Sequence[Word]) -> bool:
    """One joins Corvo, but the Rovers, a club or Zoom, and joins Ana for lunch."""
    name = _name(words)
    following = [word.low for word in words[len(name) :][:1]]
    gathering = any(word.low in lexicon.VENUES or word.low[0] == "#" for word in name) or (
        len(name) == 1 and name[0].low in lexicon.THINGS
    )
    if following == ["as"] and gathering:
        return any(word.term in lexicon.OCCUPATIONS for word in words)
    return bool(name) and following in ([], ["as"]) and not gathering


def is_shouted(words: Sequence[Word]) -> bool:
    """Where a person is expected, a word in capitals is stressed or short for a state. Two letters may be initials."""
    return len(words) == 1 and words[0].written.isupper() and len(words[0].written) > 2
