"""The word lists beside this file, in the forms in which they are looked up."""

import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib import resources
from itertools import permutations
from typing import Any, Literal, NamedTuple

from kg import text as analysis

Form = Literal["base", "third", "past", "participle", "ing"]


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath(f"{name}.toml").read_text("utf-8"))


_GRAMMAR, _RELATIONS, _MEANINGS = map(_read, ("grammar", "relations", "meanings"))


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


DETERMINERS, POSSESSIVES, PRONOUNS, PREPOSITIONS, TELLING = (
    _words(_GRAMMAR[name]) for name in ("determiners", "possessives", "pronouns", "prepositions", "telling")
)
FILLERS, REASONS, CONDITIONS, MODALS, DISPLACING = (
    _words(_GRAMMAR[name]) for name in ("fillers", "reasons", "conditions", "modals", "displacing")
)
MARKS = {phrase: mark for mark, phrases in _GRAMMAR["marks"].items() for phrase in phrases.split()}
ASIDES = FILLERS | MARKS.keys()
REPORTING, CHANGING, ENDING, UPSETTING, SINGLE, MANY = (
    _words(_GRAMMAR["verbs"][name]) for name in ("reporting", "changing", "ending", "upsetting", "single", "many")
)


def _inflections(base: str, past: str = "", participle: str = "") -> Iterator[tuple[str, Form]]:
    turns = base.endswith("y") and base[-2] not in "aeiou"
    stem = base[:-1] + "i" if turns else base
    yield base, "base"
    yield stem + ("es" if turns or base.endswith(("s", "x", "z", "ch", "sh", "o")) else "s"), "third"
    for root in {base, base.removesuffix("e"), base + base[-1]}:
        yield root + "ing", "ing"
    for each in [past] if past else {stem.removesuffix("e") + "ed", base + base[-1] + "ed"}:
        yield each, "past"
        yield participle or each, "participle"


def _verb_forms() -> dict[str, tuple[str, frozenset[Form]]]:
    irregular = {entry.split(":")[0]: entry.split(":") for entry in _GRAMMAR["verbs"]["irregular"].split()}
    phrases = [
        *ENDING,
        *(each for entry in _RELATIONS.values() for each in f"{entry['holds']} {entry.get('begins', '')}".split()),
    ]
    others = {
        *_GRAMMAR["verbs"]["regular"].split(),
        *REPORTING,
        *_GRAMMAR["verbs"]["planning"].split(),
        *CHANGING,
        *SINGLE,
        *MANY,
    }
    others |= {phrase.split("_")[0] for phrase in (*phrases, *UPSETTING)}
    forms: dict[str, tuple[str, frozenset[Form]]] = {}
    # "Found" is more often of "find" than a verb of its own, so the irregular ones come first.
    for parts in (*irregular.values(), *([base] for base in sorted(others - irregular.keys()))):
        for written, form in _inflections(*parts):
            base, known = forms.get(written, (parts[0], frozenset()))
            forms[written] = base, known | {form} if base == parts[0] else known
    special: dict[str, tuple[str, Form]] = {
        "is": ("be", "third"),
        "are": ("be", "base"),
        "am": ("be", "base"),
        "were": ("be", "past"),
        "has": ("have", "third"),
        "got": ("get", "participle"),
        "dying": ("die", "ing"),
        "axed": ("axe", "participle"),
    }
    for written, (base, form) in special.items():
        forms[written] = base, forms.get(written, (base, frozenset()))[1] | {form}
    return {
        written: entry for written, entry in forms.items() if written not in ("bes", "bing", "bed", "thing", "detailed")
    }


VERBS = _verb_forms()


def base_of(word: str) -> str:
    return VERBS[word][0] if word in VERBS else word


def _stem(phrase: str) -> str:
    return "_".join(analysis.term(base_of(word)) for word in phrase.split("_"))


_SYNONYMS = {
    _stem(other): _stem(group.split(":")[0]) for group in _MEANINGS["synonyms"].split() for other in group.split(":")
}


@lru_cache(maxsize=50_000)
def term(phrase: str) -> str:
    """One spelling for a word's forms and its synonyms."""
    return _SYNONYMS.get(stem := _stem(phrase), stem)


def _terms(listed: str, separator: str | None = None) -> frozenset[str]:
    return frozenset(map(term, listed.split(separator)))


def _grouped(groups: dict[str, str]) -> dict[str, str]:
    return {term(word): name for name, listed in reversed(groups.items()) for word in listed.split()}


ATTRIBUTES, LABELS, SINGLING, SEVERAL, SETTINGS, PEOPLE = (
    _terms(_MEANINGS[name]) for name in ("attributes", "labels", "singling", "several", "settings", "people")
)
GENERIC, LIGHT, HAVING, GETTING, HOLDING = (
    _terms(_MEANINGS[name]) for name in ("generic", "light", "having", "getting", "holding")
)
NOUNY, PLANNING = (_words(_GRAMMAR["verbs"][name]) for name in ("nouny", "planning"))
OPINIONS = _terms(_MEANINGS["opinions"]) | {"like", "dislike", "interest"}
GATHERING = _terms(_GRAMMAR["gathering"])
KINDS, OCCUPATIONS = _grouped(_MEANINGS["kinds"]), _grouped(_MEANINGS["occupations"])
STATUSES, VENUES, THINGS = (_words(_MEANINGS[name]) for name in ("statuses", "venues", "things"))
HOMES, PLACE_WORDS = (_words(_MEANINGS[name]) for name in ("homes", "place_words"))
TOOLS = _words(_MEANINGS["tools"]).union(
    *(_words(_MEANINGS["kinds"][kind]) for kind in _MEANINGS["tool_kinds"].split())
)
UNITS = {
    unit: (kind, float(size))
    for kind, listed in _MEANINGS["units"].items()
    for unit, size in (entry.split(":") for entry in listed.split())
}


def _related(pairs: Iterable[tuple[Iterable[str], Iterable[str]]]) -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for keys, values in pairs:
        for key in keys:
            found[key] = found.get(key, frozenset()).union(values)
    return found


def _sides(listed: str) -> list[list[frozenset[str]]]:
    return [[_terms(side, "/") for side in group.split(":")] for group in listed.split()]


OPPOSITES = _related(pair for sides in _sides(_MEANINGS["opposites"]) for pair in permutations(sides, 2))
OVERLAPPING = _related(pair for sides in _sides(_MEANINGS["narrower"]["cases"]) for pair in permutations(sides, 2))
CASES = _related((kind, cases) for kind, cases in _sides(_MEANINGS["narrower"]["kinds"]))
TRANSITIONS = _related((cause, ended) for cause, ended in _sides(_MEANINGS["transitions"]))
FIELDS = _related((_terms(listed), [name]) for name, listed in _MEANINGS["fields"].items())


class Relation(NamedTuple):
    name: str
    predicate: str | None = None
    one: bool = False
    few: bool = False
    named: bool = False
    timeless: bool = False
    opposite: str | None = None


RELATIONS = {
    name: Relation(name, **{key: value for key, value in entry.items() if key in Relation._fields})
    for name, entry in _RELATIONS.items()
}
HOLDS, BEGINS = (
    {phrase: RELATIONS[name] for name, entry in _RELATIONS.items() for phrase in entry.get(key, "").split()}
    for key in ("holds", "begins")
)
NOUNS = {term(noun): RELATIONS[name] for name, entry in _RELATIONS.items() for noun in entry.get("nouns", "").split()}


def _country_names() -> list[str]:
    table = resources.files("tzdata").joinpath("zoneinfo/iso3166.tab").read_text("utf-8")
    names = (line.split("\t")[1].partition(" (")[0] for line in table.splitlines() if not line.startswith("#"))
    return ["_".join(name.lower().split()) for name in names] + "usa uk south_korea czechia holland".split()


_PLACES = {term(name): _terms(listed) for name, listed in _MEANINGS["places"].items()}
_COUNTRIES = frozenset(map(term, _country_names()))


@cache
def place_names() -> frozenset[str]:
    """In lower case and not stemmed, or Reading would stand for every form of its verb."""
    lines = resources.files(__package__).joinpath("towns.txt").read_text("utf-8").splitlines()
    listed = (*_MEANINGS["places"].values(), _MEANINGS["other_places"], *(each for each in lines if each[0] != "#"))
    return _words(" ".join(listed)).union(_country_names(), _MEANINGS["places"].keys() - {"world"})


def reach(place: str) -> int:
    """How large a place is: 0 for a district, 1 for a town or anything unknown, and more for regions and countries."""
    if place in _COUNTRIES:
        return 3
    within = [name for name, parts in _PLACES.items() if place in parts]
    return 1 if not within else 4 if within == ["world"] else 2 if within[0] in _COUNTRIES else 0


# The phrases that are taken as one word, as they are written.
PHRASES = frozenset(
    phrase
    for listed in (
        *(FILLERS, PREPOSITIONS, REASONS, CONDITIONS, DISPLACING, MARKS),
        _MEANINGS["synonyms"].replace(":", " ").split(),
        " ".join(_MEANINGS["kinds"].values()).split(),
        " ".join(entry.get("nouns", "") for entry in _RELATIONS.values()).split(),
    )
    for phrase in listed
    if "_" in phrase
)
