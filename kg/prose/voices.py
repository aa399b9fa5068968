"""Which parts of a text are not its author's own word: code, quotations, samples, jokes, and what others have said."""

import re
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from kg.prose import lexicon

# Fenced code, struck text, quoted mail, and the lines of our own context packs.
_ECHO = re.compile(
    r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|~~[^~\n]{1,2000}~~|^[ \t]*>[^\n]*|^[^\n]{0,8}- \[[^\]\n]{1,210}\] [^\n]*",
    re.DOTALL | re.MULTILINE,
)
_QUOTED = re.compile(
    r"""["“](?=\S+\ \S+\ \S)[^"“”]{1,2000}["”]
    |(?:\A|(?<=\n\n)|(?<=:\n))(?:(?:\ {4}|\t)(?![ \t]{0,40}(?:[-*+•]|\d+[.)])\ )[^\n]*\n?)+""",
    re.VERBOSE,
)
# The words that lead up to a colon, from the start of their sentence.
_LEAD = re.compile(
    r"(?:^|(?<=[.!?] ))(?P<lead>(?:(?![.!?] )[^\n:]){1,200}):[*_]{0,2}(?:(?P<block>[ \t]*\r?\n)| )", re.MULTILINE
)
# After one of these, the rest of the text is make-believe or material to work on.
_TASK = re.compile(
    r"""(?:^|(?<=[.!?]\ ))(?:please\ |(?:can|could)\ you\ |let'?s\ )?
    (?:translate|proofread|rephrase|paraphrase|pretend|role-?play|imagine|suppose|act\ as|repeat\ after)\b
    (?!\ that!)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# A tag that takes back its line as a joke. How far back it reaches cannot be told.
_JOKE = re.compile(
    r"""^[^\n]*(?:(?:[,.!…—–(]\s{0,4}|\ (?=said\ no))(?:lol,?\ |haha,?\ )?
    (?:said\ no[ -]?(?:one|body)(?:\ ever)?|(?:just|only|i['’]m)\ (?:kidding|joking)|kidding|jk|yeah,?\ right|as\ if
    |i\ wish|in\ my\ dreams|not(?=!))(?=[,.!)]|\ lol|[^\w\n]*$)|\ /s[ \t\r]*$)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_WORD = re.compile(r"[^\W\d]+")
_FRAMING = frozenset(
    map(
        lexicon.term,
        """say tell ask claim write reply post tweet quote read text message letter translate translation rewrite
        rephrase paraphrase proofread summarize summarise spell grammar repeat draft sample example template
        placeholder dummy fictional fiction story poem lyrics script dialogue character persona prompt sentence phrase
        paragraph passage excerpt transcript forward hypothetical scenario myth rumor rumour false wrong""".split(),
    )
)
_MENDING = frozenset({"fix", "correct", "edit", "check", "improve", "polish", "shorten", "parse", "classify", "type"})
_OTHERS = frozenset({"he", "she", "they", "his", "her", "their", "from"})
HEADINGS = lexicon.ASIDES | frozenset(
    """update updates note notes news edit ps reminder fact facts context background status user me human important
    summary info profile also anyway remember confession announcement today""".split()
)


class Voices(NamedTuple):
    own_words: str  # The text, with blanks for all that its author does not state.
    text: str
    # The starts and ends, in turn, of the stretches in which "I" is somebody else.
    borrowed: tuple[int, ...]

    def is_quoted(self, position: int) -> bool:
        return self.own_words[position : position + 1] != self.text[position : position + 1]

    def is_borrowed(self, position: int) -> bool:
        return self.is_quoted(position) or bisect_right(self.borrowed, position) % 2 == 1


def _blank(words: str) -> str:
    return " " * (len(words) - 1) + "\n" * bool(words)


def without_echoes(text: str) -> str:
    """The text with blanks for what its author only quotes."""
    return _ECHO.sub(lambda found: _blank(found[0]), text)


@lru_cache(maxsize=64)
def voices_in(text: str) -> Voices:
    plain = _QUOTED.sub(lambda found: _blank(found[0]), without_echoes(text))
    plain = _JOKE.sub(lambda found: _blank(found[0]), plain)
    if task := _TASK.search(plain):
        plain = plain[: task.end()] + _blank(plain[task.end() :])
    pieces, done, borrowed = [], 0, list[int]()
    for found in _LEAD.finditer(plain) if ":" in plain else ():
        if found.start() < done:
            continue
        words, start = _WORD.findall(found["lead"]), found.end()
        frames = _frames(words)
        if not frames and (not _names_another(words) or (borrowed and start <= borrowed[-1])):
            continue
        # A colon at the end of a line brings in all that follows, and any other the rest of its line.
        line_end = -1 if found["block"] else plain.find("\n", start)
        end = len(plain) if line_end < 0 else line_end
        if frames:
            pieces += [plain[done:start], _blank(plain[start:end])]
            done = end
        else:
            borrowed += [start, end]
    return Voices("".join(pieces) + plain[done:], text, tuple(borrowed))


def _frames(words: list[str]) -> bool:
    """As "my sister says", "here is a sample bio" and "fix this" do."""
    lows = [word.lower() for word in words if word.lower() != "please"]
    return not _FRAMING.isdisjoint(map(lexicon.term, lows)) or (len(lows) > 1 and lows[0] in _MENDING)


def _names_another(words: list[str]) -> bool:
    """As "Tom", "from my sister" and "about Noor" do."""
    if len(words) == 1:
        return words[0].lower() not in HEADINGS
    people = lexicon.PEOPLE - {"i", "we", "user"}
    return any(
        word.lower() in _OTHERS or lexicon.term(word.lower()) in people or word == "s" or (position and word.istitle())
        for position, word in enumerate(words)
        if word != "I" and word.lower() not in HEADINGS
    )
