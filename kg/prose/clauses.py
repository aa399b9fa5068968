"""From text to clauses: who, which verb, what else, and whether it is said to be so."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from kg.prose import lexicon, verbs
from kg.prose.lexicon import Relation
from kg.prose.voices import HEADINGS, voices_in
from kg.prose.wording import normalised
from kg.prose.words import AMOUNTS, CALENDAR, NAME, NUMBER, Word, read

SPEAKER = "i"
OURSELVES = frozenset({SPEAKER, "we"})
# A longer sentence is more than these rules can follow.
LONGEST_SENTENCE = 400
_ABBREVIATIONS = "".join(
    rf"(?<!\b{each})" for each in "Mr Mrs Ms Dr St Prof Jr Sr vs No approx e\\.g i\\.e [A-Z]".split()
)
_SENTENCE_END = re.compile(rf"(?:{_ABBREVIATIONS}\.+|[!?]+)[\"”')]*(?=\s|$)(?<!Inc\.(?= [a-z]))(?<!Ltd\.(?= [a-z]))|\n")
_JOINS = frozenset({"and", "but", "so", ",", ";", ":", "—", "–", "-", "while", "though", "although", "then"})
_REMINDERS = frozenset({"remember", "note", "do not forget", "keep in mind", "bear in mind", "know"})
_TURNING = frozenset({"change", "switch", "move", "transfer", "graduate", "pass", "retrain", "take", "reverse"})
_FROM_THEN_ON = frozenset({"after", "following", "starting", "effective", "beginning", "since", "as", "because"})
_DOUBTING = (
    lexicon.CONDITIONS | {"fake"} | {low for low, mark in lexicon.MARKS.items() if mark in ("hedged", "history")}
)
_LEADS = lexicon.PREPOSITIONS | _FROM_THEN_ON


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    subject: tuple[Word, ...]
    verb: str  # Its base form; empty if none was found.
    rest: tuple[Word, ...]
    # See `[marks]` in grammar.toml, `verbs.Group`, and the steps in wording.py.
    marks: frozenset[str] = frozenset()
    relation: Relation | None = None
    former: tuple[Word, ...] = ()  # What it says that the new value takes the place of.
    when: tuple[Word, ...] = ()
    # Who did it, where the subject is the thing that was changed.
    agent: tuple[Word, ...] = field(default=(), repr=False)
    # The terms of the phrase before its subject, which says where it applies: "On Windows, ...".
    setting: frozenset[str] = frozenset()

    @cached_property
    def about(self) -> frozenset[str]:
        """The terms of its subject. "The user", "I" and no subject at all are one."""
        terms = [word.term for word in self.subject if word.tells and word.low != "new"]
        if self.head and self.head.term in lexicon.ATTRIBUTES:
            terms = [term for term in terms if term != "current"]
        if terms in ([], ["user"]):
            return frozenset([SPEAKER])
        return frozenset(terms) - {"user"}

    @cached_property
    def head(self) -> Word | None:
        """The subject's own noun: "sister" in "Tom's sister in Oslo"."""
        found = None
        for word in self.subject:
            if found and (word.low in lexicon.PREPOSITIONS or word.low in ("that", "who", "where")):
                break
            found = word if word.tells else found
        return found

    @cached_property
    def told(self) -> tuple[Word, ...]:
        return tuple(word for word in self.rest if word.tells)

    @cached_property
    def action(self) -> str:
        return self.relation.name if self.relation else lexicon.term(self.verb or "be")

    @cached_property
    def terms(self) -> frozenset[str]:
        """All that it says but its subject."""
        return frozenset(
            {self.action, *map(lexicon.term, (self.action, self.verb or "be")), *(word.term for word in self.told)}
        ) - {"be"}

    @cached_property
    def personal(self) -> bool:
        """Whether its subject is a person, or has a name as a person would."""
        head = self.head
        if head is None or head.term in lexicon.PEOPLE:
            return True
        if head.low in lexicon.THINGS and head is self.subject[0]:
            return False
        return all(word.kind == NAME and word.low.replace("'", "").replace("-", "").isalpha() for word in self.subject)

    @cached_property
    def content(self) -> frozenset[str]:
        return (self.about | self.terms) - lexicon.LIGHT - OURSELVES

    @cached_property
    def object(self) -> frozenset[str]:
        """The terms of its first phrase after the verb."""
        found: list[str] = []
        for word in self.rest:
            if found and (word.low in ("and", ",") or (word.low in lexicon.PREPOSITIONS and word.low != "of")):
                break
            found += [word.term] * (word.tells and word.low not in ("old", "new", "it"))
        return frozenset(found)

    @property
    def announces(self) -> bool:
        """Whether it says that things are not as they were."""
        return self.has("changed", "replaces")

    @property
    def turns_to_another(self) -> bool:
        """Whether a next sentence with no subject may be about somebody other than the speaker."""
        return self.about != {SPEAKER} or self.has("implied") or any(word.term in lexicon.PEOPLE for word in self.rest)

    def says(self, *lows: str) -> bool:
        return any(word.low in lows for word in self.rest)

    def has(self, *marks: str) -> bool:
        return not self.marks.isdisjoint(marks)


def sentences(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for found in _SENTENCE_END.finditer(text):
        yield start, found.end()
        start = found.end()
    if text[start:].strip():
        yield start, len(text)


@lru_cache(maxsize=4096)
def clauses(text: str) -> tuple[Clause, ...]:
    voices, found = voices_in(text), list[Clause]()
    for clause in (each for start, end in sentences(text) for each in clauses_at(text, start, end)):
        if found and clause.verb and not clause.subject and not clause.has("command") and found[-1].turns_to_another:
            # "Noor is great. Lives in Lima."
            clause = replace(clause, subject=found[-1].subject, marks=clause.marks | {"implied"})
        if voices.is_quoted(clause.start) or (clause.about == {SPEAKER} and voices.is_borrowed(clause.start)):
            clause = replace(clause, marks=clause.marks | {"hedged"})
        found.append(clause)
    return tuple(found)


def clauses_at(text: str, start: int, end: int) -> list[Clause]:
    """Those of one sentence."""
    if end - start > LONGEST_SENTENCE:
        return [Clause(start, end, (), "", (), frozenset({"hedged"}))]
    words = read(text, start, end)
    while words and not words[0].low[0].isalnum() and not words[0].kind and words[0].low not in '"“':
        words.pop(0)
    opening = [word.low for word in words[:5]]
    if "that" in opening and " ".join(opening[: opening.index("that")]).removeprefix("please ") in _REMINDERS:
        words = words[opening.index("that") + 1 :]
    # "Good news: I joined Corvo." Whose "I" it is has been settled by `voices`.
    elif ":" in opening[1:4] and opening[(colon := opening.index(":")) + 1 :][:1] == [SPEAKER]:
        heading = {word.low for word in words[:colon]}
        words = words[colon + 1 :] if heading & HEADINGS and heading.isdisjoint(_DOUBTING) else words
    lows = {word.low for word in words}
    # These cast doubt on the whole sentence, and so does a quotation that is more than a name.
    hedged = (
        opening[:1] in (["when"], ["whenever"], ["once"])
        or "?" in lows
        or not lows.isdisjoint(lexicon.CONDITIONS)
        or bool(words and words[0].low in '"“')
    )
    hedged = hedged or any(lexicon.MARKS.get(low) == "hedged" for low in lows)
    own_words = _own_report(words)
    found: list[Clause] = []
    for part in _parts(own_words or words):
        if clause := _clause(part, found[-1] if found else None):
            found.append(clause)
    hedged = hedged or any(_reports(clause) for clause in found)
    marks = {"hedged"} if hedged else {"reported"} if own_words else set()
    return [replace(clause, marks=clause.marks | marks) for clause in found] if marks else found


def _own_report(words: list[Word]) -> list[Word]:
    """In "the user said that they moved", the words from "they" on, with the user in that place."""
    start = bool(words) and words[0].low == "the"
    lows = [word.low for word in words[start : start + 4]]
    if (
        len(lows) < 4
        or lows[0] != "user"
        or lexicon.base_of(lows[1]) not in ("say", "mention", "clarify", "confirm", "note")
    ):
        return []
    own = {"they": "i", "he": "i", "she": "i", "their": "my", "his": "my", "her": "my"}
    first, *rest = words[start + 2 + (lows[2] == "that") :]
    return [replace(first, low=own[first.low], term=own[first.low]) if first.low in own else first, *rest]


def _reports(clause: Clause) -> bool:
    """A rule such as "ask before pushing" reports nothing, and nor does "asks $400". "Said one man" does."""
    return (
        clause.verb in lexicon.REPORTING
        and not clause.has("command")
        and not (clause.rest and clause.rest[0].kind in AMOUNTS and clause.rest[0].low != "one")
    )


def _parts(words: list[Word]) -> Iterator[list[Word]]:
    """Cuts where a conjunction has a verb on both sides, and drops reasons."""
    first = 0
    for position, word in enumerate(words):
        if word.kind or not (word.low in _JOINS or word.low in lexicon.REASONS or word.low in ("since", "after")):
            continue
        before, after = _plain(words[first:position]), _plain(words[position + 1 :])
        if not before or (before[0].low in _LEADS and word.low == "," and not verbs.find(before[1:], strict=True)):
            continue
        if not verbs.find(before, strict=True):
            continue
        if word.low in lexicon.REASONS or (
            word.low in ("since", "after") and verbs.find(after, strict=True) and after[0].low in lexicon.PRONOUNS
        ):
            yield words[first:position]
            return
        # After a bare comma, "detailed answers" is no clause.
        listed = word.low == "," and after and after[0].low.endswith("ed") and after[0].low not in lexicon.VERBS
        if word.low in _JOINS and not listed and verbs.starts_clause(after):
            yield words[first:position]
            first = position + 1
    yield words[first:]


def _plain(words: list[Word]) -> list[Word]:
    return [word for word in words if word.kind not in ("", NAME) or not _is_aside(word)]


def _is_aside(word: Word) -> bool:
    return word.low in lexicon.MARKS or word.low in lexicon.FILLERS


def _clause(words: list[Word], previous: Clause | None) -> Clause | None:
    words = words[: max((n + 1 for n, word in enumerate(words) if word.tells or word.low.isalpha()), default=0)]
    marks = _marks(words)
    # "Used to" leaves its verb in the base form, as "did" does.
    said = [replace(word, low="did") if word.low == "used_to" else word for word in words]
    lead, main = _lead(_plain(said[:-1] if said and said[-1].low == "too" else said))
    if not main:
        return None
    # "Timeout: 30 s" has its verb in the colon.
    colon = next((position for position, word in enumerate(main) if word.low in (":", "=")), 0)
    group = verbs.find(main, strict=bool(colon), commands=words[0].low in ("always", "please"))
    if colon and (group is None or group.start == 0):
        group = verbs.Group(colon, colon + 1, "be")
    group = group or verbs.Group(0, 0, "")
    subject = [word for word in main[: group.start] if word.low != ","]
    if subject and subject[0].low == "no":
        subject, marks = subject[1:], marks | {"negated"}
    marks |= group.marks | _marks_from_before(previous, lead, group)
    if previous and [word.low for word in subject] in ([], ["he"], ["she"], ["it"], ["they"]):
        subject = list(previous.subject)
    elif not subject and group.plural:
        marks.add("command")
    rest = _with_state(group.verb, [word for word in main[group.stop :] if word.low not in '"“”()'])
    if (
        lead
        and lead[0].low in _FROM_THEN_ON
        and (lead[0].low == "after" or not any(word.kind in (*CALENDAR, NUMBER) for word in lead))
    ):
        lead = []
    subject = _with_first_name(subject, group.plural)
    said_of = Clause(words[0].start, words[-1].end, tuple(subject), group.verb, (*rest, *lead), frozenset(marks))
    return normalised(replace(said_of, setting=frozenset(word.term for word in lead if word.tells)))


def _marks(words: list[Word]) -> set[str]:
    marks = {lexicon.MARKS[word.low] for word in words if word.low in lexicon.MARKS and word.kind in ("", NAME)}
    for word, after in pairwise(words):
        if (
            word.low == "another"
            or (word.low, after.low) == ("a", "second")
            or (after.low == "too" and after is words[-1])
        ):
            marks.add("added")
        if word.low in ("about", "around", "~") and after.kind:
            marks.add("roughly")
    return marks


def _marks_from_before(previous: Clause | None, lead: list[Word], group: verbs.Group) -> set[str]:
    marks = {"guess"} if group.verb in lexicon.PLANNING else set()
    # "Changed jobs and works at Corvo", and "after the move, ...".
    turned = previous and (previous.has("ends") or (previous.has("past", "perfect") and previous.verb in _TURNING))
    if (turned and "past" not in group.marks) or (lead and lead[0].low in _FROM_THEN_ON):
        marks.add("changed")
    return marks | {"history"} if lead and lead[0].low in ("before", "until") else marks


def _with_state(verb: str, rest: list[Word]) -> list[Word]:
    """In "is on" and "is on in staging", the first "on" is no preposition."""
    if verb == "be" and rest and rest[0].low == "on" and (len(rest) == 1 or rest[1].low in lexicon.PREPOSITIONS):
        return [replace(rest[0], low="enabled", term=lexicon.term("enabled")), *rest[1:]]
    return rest


def _with_first_name(subject: list[Word], plural: bool) -> list[Word]:
    """A sentence's first word has a capital in any case, so only its place shows that it is a name."""
    if not subject or subject[0].kind or not subject[0].tells or subject[0].low in (*lexicon.PRONOUNS, "user"):
        return subject
    is_name = not plural if len(subject) == 1 else subject[1].kind == NAME or subject[1].low == "'s"
    return [replace(subject[0], kind=NAME), *subject[1:]] if is_name else subject


def _lead(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """Parts "On Mondays, ..." from the clause that it leads."""
    while words and (
        words[0].low in _JOINS or (words[0].low in ("note", "update") and words[1:] and words[1].low == ":")
    ):
        words = words[1:]
    if len(words) > 2 and words[0].kind in CALENDAR and words[1].low != "'s" and not verbs.find(words[:2], strict=True):
        return words[:1], words[1 + (words[1].low == ",") :]
    if not words or words[0].low not in _LEADS:
        return [], words
    if comma := next((position for position, word in enumerate(words[:10]) if word.low == ","), 0):
        return words[:comma], words[comma + 1 :]
    for position, word in enumerate(words[2:], 2):
        before = words[position - 1]
        opens = word.low in (*lexicon.PRONOUNS, *lexicon.POSSESSIVES, "the") or (
            word.kind == NAME and before.kind != NAME
        )
        if before.tells and (opens or (before.kind in CALENDAR and word.tells)):
            return words[:position], words[position:]
    return [], words
