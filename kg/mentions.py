"""Spots a space's known names in prose, with no model."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from kg import ids
from kg.names import fold_name
from kg.stores.base import Run

# Scripts written without spaces, where a name may start at any character.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
# Accents, and the vowel signs of Indic scripts, belong to their word.
_MARKS = "\u0300-\u036f\u0900-\u0963\u0980-\u0dff"
_TOKEN = re.compile(rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]|[{_MARKS}])+(?:[+#]+(?!\w))?|\S")
# As names these link only where the text has them with a capital: "US" and "May", not "us" and "may".
_ORDINARY_WORDS = frozenset(
    "a all am an and any are as at be but by can do for go he her him his i if in is it its may me my no not now of "
    "on one or our out she so the to up us was we who will you".split()
)
_PAGE = 20_000


class NameSpotter:
    """This process's copy of every name that a space ever had. The directory says what a spotted name means now."""

    def __init__(self, space: str) -> None:
        self._space = space
        # The hash of each name's first tokens, and whether they make a whole name.
        self._beginnings: dict[int, bool] = {}
        self._seq = 0

    def catch_up(self, run: Run, seq: int) -> None:
        """Call under the space's lock."""
        if seq <= self._seq:
            return
        before = f"{self._space}/{ids.after_change(ids.ENTITY, seq)}"
        for query in ("reads/first_names", "reads/later_names"):
            after = f"{self._space}/{ids.after_change(ids.ENTITY, self._seq)}"
            while rows := run(query, after=after, before=before, limit=_PAGE):
                for row in rows:
                    self.learn(row["name"])
                after = rows[-1]["uid"]
        self._seq = seq

    def learn(self, name: str) -> None:
        folded = fold_name(name)
        for token in _TOKEN.finditer(folded):
            self._beginnings.setdefault(ids.fingerprint(folded[: token.end()]), False)
        self._beginnings[ids.fingerprint(folded)] = True

    def spot(self, text: str) -> list[tuple[int, int, str]]:
        """Where names stand in the text, as (first token, token after the last, folded name)."""
        folded = fold_name(text)
        tokens = [token.span() for token in _TOKEN.finditer(folded)]
        capitalised: set[str] | None = None
        found = []
        for first, (start, _) in enumerate(tokens):
            for last in range(first, len(tokens)):
                name = folded[start : tokens[last][1]]
                whole = self._beginnings.get(ids.fingerprint(name))
                if whole is None:
                    break
                if whole and name in _ORDINARY_WORDS:
                    capitalised = capitalised if capitalised is not None else _capitalised(text)
                    whole = name in capitalised
                if whole:
                    found.append((first, last + 1, name))
        return found


def longest(spots: list[tuple[int, int, str]], counts: Callable[[str], bool]) -> Iterator[str]:
    """Of the spotted names that count, those that lie within no other."""
    reach = 0
    for _, stop, name in sorted(spots, key=lambda spot: (spot[0], -spot[1])):
        if stop > reach and counts(name):
            reach = stop
            yield name


def _capitalised(text: str) -> set[str]:
    """The words that have a capital for some reason other than starting a sentence."""
    words = _TOKEN.findall(unicodedata.normalize("NFKC", text))
    return {
        word.lower()
        for before, word in zip([".", *words], words, strict=False)
        if len(word) > 1 and (word.isupper() or (word.istitle() and (before not in ".!?" or word in ("May", "Will"))))
    }
