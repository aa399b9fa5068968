"""The plain statements in a text that the vocabulary has a predicate for."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile
from typing import Literal, NamedTuple

from kg.names import fold_predicate
from kg.predicates import vocabulary
from kg.prose import lexicon, names
from kg.prose.clauses import SPEAKER, Clause, clauses_at, sentences
from kg.prose.comparison import turned
from kg.prose.voices import voices_in
from kg.prose.words import AMOUNTS, CALENDAR, DAY, NAME, NUMBER, Word

# Only so much of one text is read by rule.
LONGEST_TEXT = 100_000
USER = "User"
_LETTERS = re.compile(r"[a-z]+")
_NOBODY = frozenset(
    """he she it they we you this that there here who what everyone everybody someone somebody nobody anyone people one
    each everything something nothing life god""".split()
)
_POINTING = _NOBODY | frozenset(
    """him her them me us these those how when where why your his their my our such so more most less to being having
    getting seeing hearing idea way thought fact sound look both all some any yours mine""".split()
)
_LITERAL_PREDICATES = frozenset({"job_title", "preferred_name", "price", "weight", "salary", "due_on"})
_ENTITY_ATTRIBUTES = frozenset(
    """manager owner ceo cto cfo president chair mayor capital account_manager on_call head_of_state head_of_government
    primary_database assigned_to married_to works_at lives_in born_in headquartered_in located_in office""".split()
)
_PERSON_PREDICATES = frozenset({"reports_to", "manager", "married_to", "ceo", "cto", "cfo", "president", "mayor"})
_NAME_LINKS = frozenset({"of", "&", "de", "van", "von", "da", "del", "la", "'s"})
_LOOK_BACK = 8
_UNSURE = ("hedged", "guess", "reported", "history", "able", "rule", "command", "unplaced")


class Statement(NamedTuple):
    subject: str | None  # None for whoever is speaking.
    predicate: str
    said: str  # The value, in the text's own words.
    is_entity: bool
    change: Literal["holds", "ended"]
    quote: str
    when: str = ""
    ahead: bool = False
    announces: bool = False
    # The text says nothing else.
    is_all: bool = False
    # The words fit this predicate only if such a claim is known: "left Corvo".
    if_known: bool = False
    # It has no subject of its own: "Lives in Oslo".
    implied: bool = False


def _cue_words() -> frozenset[str]:
    """One word of every way to say a predicate. A sentence with none of them need not be parsed."""
    phrases = [
        phrase for table in (lexicon.HOLDS, lexicon.BEGINS) for phrase, relation in table.items() if relation.predicate
    ]
    common = lexicon.PREPOSITIONS | {"be", "is", "was", "has", "have", "get", "take", "not", "does", "can", "back"}
    verbs = (
        next((word for word in reversed(name.split("_")) if word not in common), name.split("_")[-1])
        for name in (*phrases, *vocabulary())
    )
    nouns = (term.split("_")[-1] for term in lexicon.NOUNS)
    return frozenset(
        {
            *map(lexicon.term, (*verbs, "stand", "join", "leave", "quit", "resign")),
            *nouns,
            *lexicon.OCCUPATIONS,
            *lexicon.SETTINGS,
        }
    )


_CUES = _cue_words()


def statements_in(text: str) -> list[Statement]:
    voices = voices_in(text[:LONGEST_TEXT])
    plain = voices.own_words
    found: list[Statement] = []
    spans = [(start, end) for start, end in sentences(plain) if plain[start:end].strip()]
    parse = cache(partial(clauses_at, plain))
    for position, (start, end) in enumerate(spans):
        if _CUES.isdisjoint(map(lexicon.term, _LETTERS.findall(plain[start:end].lower()))):
            continue
        parts = parse(start, end)
        for clause in parts:
            alone = len(spans) == len(parts) == 1 and not plain[clause.end : end].strip(" .!\n")
            for each in _Reading(plain, clause).statements():
                if each.subject is None and voices.is_borrowed(clause.start):
                    continue
                before = (parse(*span) for span in spans[max(0, position - _LOOK_BACK) : position])
                if not (each.implied and _speaks_of_another(list(before))):
                    found.append(each._replace(is_all=each.is_all and alone and plain == text))
    return found


def _speaks_of_another(before: list[list[Clause]]) -> bool:
    """Whether these sentences leave somebody other than their author as the subject of one that names none."""
    for clause in reversed([each for parts in before for each in parts]):
        words = (*clause.subject, *clause.rest)
        if [word.low for word in clause.subject] == [SPEAKER]:
            return clause.turns_to_another
        if (clause.subject and clause.verb) or (not clause.relation and any(word.kind == NAME for word in words)):
            return True
    return len(before) == _LOOK_BACK


class _Reading:
    def __init__(self, text: str, clause: Clause) -> None:
        self._text, self._clause = text, clause

    def _words(self, words: tuple[Word, ...] | list[Word]) -> str:
        return self._text[words[0].start : words[-1].end] if words else ""

    def statements(self) -> Iterator[Statement]:
        clause = self._clause
        if clause.has(*_UNSURE) or (clause.has("future") and not clause.when):
            return
        if clause.has("ends"):
            if clause.verb in ("leave", "quit", "resign_from") and not clause.has("passive"):
                yield from self._make(clause.subject, "works_at", clause.rest, ended=True, if_known=True)
        elif clause.relation and clause.relation.predicate:
            yield from self._of_relation(clause.relation)
        elif clause.verb == "be" and not clause.has("past", "perfect"):
            yield from self._of_attribute(turned(clause) or clause) or self._of_phrase()
        else:
            yield from self._of_phrase()

    def _of_relation(self, relation: lexicon.Relation) -> list[Statement]:
        clause, predicate = self._clause, relation.predicate or ""
        if clause.has("past", "perfect") or (relation.one and clause.has("added")):
            return []
        if clause.has("negated") and predicate == "likes" and not clause.has("ceased"):
            return self._make(clause.subject, "dislikes", clause.rest, named=False)
        return self._make(clause.subject, predicate, clause.rest, ended=clause.has("negated"), named=relation.named)

    def _of_phrase(self) -> list[Statement]:
        """ "Corvo acquired Tern" and "Heron is blocked by Loom": the words between two names are the predicate."""
        clause = self._clause
        first = next((word for word in clause.rest if word.kind == NAME), None)
        if not clause.subject or first is None or clause.has("negated", "added", "became", "future"):
            return []
        between = [
            word
            for word in _LETTERS.findall(self._text[clause.subject[-1].end : first.start].lower())
            if word not in ("a", "an", "the", "now")
        ]
        if not between:
            return []
        verb, *rest = between
        forms = [
            between,
            [f"{verb}s", *rest],
            rest if verb in ("is", "am", "m", "are", "was") and len(rest) > 1 else [],
        ]
        predicate = next((name for words in forms if (name := "_".join(words)) in vocabulary()), None)
        meaning = predicate and vocabulary()[vocabulary()[predicate].stands_for or predicate]
        # A noun such as "state" is a predicate too, but not when it is a verb.
        if (
            not predicate
            or not meaning
            or (meaning.cardinality == "one" and "_" not in predicate)
            or predicate in ("calls", "knows", "fixes")
        ):
            return []
        return self._make(clause.subject, predicate, clause.rest[clause.rest.index(first) :])

    def _of_attribute(self, clause: Clause) -> list[Statement]:
        """ "Heron's timeout is 30 s", "the capital of Peru is Lima", "my email is ..."."""
        words, lows = clause.subject, [word.low for word in clause.subject]
        if clause.has("negated", "added") or not clause.told:
            return []
        owner: tuple[Word, ...]
        if "'s" in lows:
            owner, noun = words[: lows.index("'s")], words[lows.index("'s") + 1 :]
        elif link := next((position for position, low in enumerate(lows) if low in ("of", "for")), 0):
            owner, noun = words[link + 1 :], words[:link]
        elif lows[:1] == ["my"]:
            owner, noun = (replace(words[0], low=SPEAKER),), words[1:]
        else:
            owner = tuple(takewhile(lambda word: word.kind == NAME, words[lows[:1] == ["the"] :]))
            noun = tuple(word for word in words if word not in owner)
        noun = tuple(word for word in noun if word.tells and word.low not in ("new", "current"))
        predicate = fold_predicate(self._words(noun))
        rest = clause.rest[clause.rest[0].low in ("at", "on", "to") and clause.told[0].kind != NAME :]
        if not owner:
            is_setting = lows[:1] in (["the"], ["our"]) and noun and noun[-1].term in lexicon.SETTINGS
            return (
                self._make(noun, "current_value", rest, named=False, literal=True)
                if is_setting and clause.told[0].kind
                else []
            )
        meaning = vocabulary().get(predicate)
        if meaning is None or meaning.inverse:
            return []
        canonical = meaning.stands_for or predicate
        literal = canonical not in _ENTITY_ATTRIBUTES
        plain_will_do = literal and (noun[-1].term in lexicon.LABELS or noun[0].term in lexicon.SINGLING)
        if not (plain_will_do or clause.told[0].kind):
            return []
        return self._make(owner, canonical, rest, named=not literal, literal=literal)

    def _subject(self, words: tuple[Word, ...]) -> str | None:
        """Empty if it is nobody that can be named."""
        lows = [word.low for word in words]
        if lows in ([], [SPEAKER]):
            return None
        if lows in (["user"], ["the", "user"]):
            return USER
        name = words[lows[0] == "the" :]
        named = (
            name
            and name[0].kind == name[-1].kind == NAME
            and all(word.kind == NAME or word.low in _NAME_LINKS - {"'s"} for word in name)
        )
        return self._words(name) if named and self._words(name)[0].isupper() and lows[0] not in _NOBODY else ""

    def _value(self, rest: tuple[Word, ...], named: bool) -> tuple[list[Word], tuple[Word, ...]]:
        """Its words, and those that are left."""
        start = bool(rest) and rest[0].low in ("the", "a", "an") and rest[0].kind != NAME
        if named:
            words = list(takewhile(lambda word: word.kind in (NAME, NUMBER) or word.low in _NAME_LINKS, rest[start:]))
            while words and words[-1].low in _NAME_LINKS and words[-1].kind != NAME:
                words.pop()
            words = words if words and words[0].kind == NAME else []
        else:
            words = list(takewhile(lambda word: word.tells or word.kind in AMOUNTS or word.low == "per", rest[start:]))
            words = words if len(words) <= 4 and _POINTING.isdisjoint(word.low for word in words) else []
        return words, rest[start + len(words) :]

    def _make(
        self,
        owner: tuple[Word, ...],
        predicate: str,
        rest: tuple[Word, ...],
        *,
        named: bool = True,
        literal: bool = False,
        ended: bool = False,
        if_known: bool = False,
    ) -> list[Statement]:
        clause = self._clause
        subject = self._words(owner) if predicate == "current_value" else self._subject(owner)
        words, left = self._value(rest, named)
        if subject == "" or not words or not self._may_follow(predicate, left, rest):
            return []
        # "Tomorrow" and "next Friday" would mean another day each time that they are read.
        if any(word.kind == DAY or (word.kind in CALENDAR and "_" in word.low) for word in words):
            return []
        if predicate == "lives_in" and (names.is_tool(words) or not clause.personal):
            return []
        if clause.verb == "be" and predicate in _PERSON_PREDICATES and names.is_shouted(words):
            return []
        if predicate in _LITERAL_PREDICATES - {"job_title", "preferred_name"} and not words[0].kind:
            return []
        return [
            Statement(
                subject,
                predicate,
                self._words(words),
                is_entity=not (literal or predicate in _LITERAL_PREDICATES),
                change="ended" if ended else "holds",
                quote=self._text[clause.start : clause.end],
                when=self._words(clause.when),
                ahead=clause.has("future"),
                announces=clause.announces,
                is_all=not left,
                if_known=if_known,
                implied=not owner,
            )
        ]

    def _may_follow(self, predicate: str, left: tuple[Word, ...], rest: tuple[Word, ...]) -> bool:
        """Not a word that narrows the statement, as in "works at Corvo on Fridays" or "likes the colour of it"."""
        if predicate in ("likes", "dislikes", "interested_in"):
            return (not left and rest[0].low not in ("the", "a", "an")) or (not left and rest[1].kind == NAME)
        details = {
            "lives_in": (",", "with"),
            "works_at": ("as", ",", "in"),
            "job_title": ("at", "for", "in"),
            "born_in": (",", "in", "on"),
        }
        dated = any(word.kind not in ("", NAME) for word in left) and predicate != "born_in"
        return not left or (left[0].low in details.get(predicate, ()) and not dated)
