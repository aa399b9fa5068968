"""Two clauses say the same of the same subject, but for some words. Do those words exclude each other?"""

from itertools import takewhile

from kg.prose import lexicon
from kg.prose.clauses import SPEAKER, Clause
from kg.prose.verdict import Finding, Verdict
from kg.prose.words import AMOUNTS, NAME, NUMBER, OFTEN, TIME, WEEKDAY, Word
from kg.prose.words_compared import TEMPORAL, abbreviates, close_in_size, nested, only_in, opposed, rivals

CERTAIN, LIKELY = Verdict.CERTAIN, Verdict.LIKELY
LIKING = ("like", "dislike", "interest")
FEELINGS = (*LIKING, "allergy", "language", "trust", "distrust", "friend")
_LONGEST_VALUE = 4
_WHERE = frozenset({"in", "at", "on", "under", "behind", "inside", "outside", "into"})
_VAGUE = frozenset({"over", "under", "than", "least", "most", "about", "around", "up_to", "between"})
_DIMENSIONS = frozenset({"long", "wide", "tall", "high", "deep", "thick", "old"})
COLLECTING = frozenset("have own sell offer know accept carry support include speak depend grow stock".split())
# A word of these kinds usually says when or where something applies.
_SCOPES = ("season", "place_in_pipeline", "tier")


def differing_values(old: Clause, new: Clause) -> Finding | None:
    difference = _Difference(old, new)
    verdict = difference.verdict() or (LIKELY if difference.fills_one_place() else None)
    if verdict == CERTAIN and max(len(difference.gone), len(difference.come)) > _LONGEST_VALUE:
        verdict = LIKELY
    opposite = any(opposed(one.low, other.low) for one, other in difference.pairs)
    return Finding(verdict, "it gives the opposite" if opposite else "it gives another value") if verdict else None


def takes_many(clause: Clause) -> bool:
    if clause.has("able") or clause.about == {"there"}:
        return True
    if clause.relation:
        return not (clause.relation.one or clause.relation.few)
    state = clause.told[0].term if clause.verb == "be" and len(clause.told) > 1 else clause.action
    return state in lexicon.GATHERING or (clause.verb in lexicon.MANY and not clause.has("passive"))


def is_singular(clause: Clause) -> bool:
    """Whether its subject names something of which there is one: "my manager", "the default branch"."""
    head = clause.head
    if head is None or clause.verb != "be":
        return False
    if _is_singled_out(clause):
        return not head.low.endswith("s") or head.low.endswith("ss")
    return head.term in lexicon.ATTRIBUTES and head.term not in lexicon.SEVERAL


def nested_names(first: list[Word], second: list[Word]) -> bool:
    names = [[word for word in words if word.kind == NAME] for words in (first, second)]
    return all(names) and nested(*names)


def _is_singled_out(clause: Clause) -> bool:
    superlative = any(
        word.low.endswith("est") and len(word.low) > 6 and word is not clause.head
        for word in clause.subject
        if word.low not in ("request", "interest", "harvest")
    )
    return superlative or any(word.term in lexicon.SINGLING for word in clause.subject)


def _phrases(clause: Clause, words: list[Word]) -> dict[int, str]:
    """The phrases that these words stand in, by number, each with its preposition."""
    found, number, lead = {}, 0, ""
    for word in clause.rest:
        if (word.low in lexicon.PREPOSITIONS and word.low != "of") or word.low in ("when", "while"):
            number, lead = number + 1, word.low
        if word in words:
            found[number] = "at" if lead in _WHERE else lead
    return found


def _beside(clause: Clause, word: Word, step: int) -> str:
    """The term of the word before or after it, if that one says anything."""
    position = clause.rest.index(word) + step
    return clause.rest[position].term if 0 <= position < len(clause.rest) and clause.rest[position].tells else ""


def _continues_name(clause: Clause, word: Word, names: list[Word]) -> bool:
    """As "Air" does in "MacBook Air", and "15" in "iPhone 15"."""
    position = clause.rest.index(word)
    before = clause.rest[position - 1]
    return position > 0 and word.kind in (NAME, NUMBER) and before.kind == NAME and before in names


class _Difference:
    def __init__(self, old: Clause, new: Clause) -> None:
        self.old, self.new, self.changed = old, new, new.announces
        self.gone, self.come = only_in(old, new), only_in(new, old)
        self.pairs = [(one, other) for one in self.gone for other in self.come if rivals(one, other, self.changed)]
        paired = [word for pair in self.pairs for word in pair]
        self.unpaired = [
            [word for word in words if word not in paired and not _continues_name(clause, word, paired)]
            for clause, words in ((old, self.gone), (new, self.come))
        ]
        self.phrases = [_phrases(old, self.gone), _phrases(new, self.come)]
        self.names = [[word for word in words if word.kind == NAME] for words in (self.gone, self.come)]
        # Both have a name, or neither has.
        self.alike = bool(self.names[0]) == bool(self.names[1])

    def verdict(self) -> Verdict | None:
        old, new = self.old, self.new
        if [word.low for word in self.gone + self.come] == ["without"] and (old.says("with") or new.says("with")):
            return CERTAIN
        if not (self.gone and self.come):
            narrowed = new.has("only", "replaces") or (self.changed and old.verb != "be")
            return LIKELY if self.gone and narrowed else None
        if old.has("negated"):
            # "Does not eat pork" and "does not eat shrimp".
            return None
        if self._may_be_one_value():
            return None
        only_names = all(self.names) and all(word.kind in (NAME, NUMBER) for word in self.gone + self.come)
        if not self.pairs or (only_names and all(self.unpaired)):
            return self._of_other_words()
        if not all(self.unpaired):
            return self._of_rivals()
        if self.changed:
            counted = any(_beside(old, one, 1) == _beside(new, other, 1) != "" for one, other in self.pairs)
            return CERTAIN if counted or old.action in ("be", "price") else LIKELY
        return LIKELY if is_singular(old) and all(len(each) == 1 for each in self.phrases) else None

    def fills_one_place(self) -> bool:
        """Whether the wording is the same up to a place that usually has one value, and differs from there on."""
        old, new = self.old, self.new
        if old.action in LIKING or old.has("negated", "able") or not (self.gone or self.come):
            return False
        shared = [
            one.low
            for one, _ in takewhile(lambda pair: pair[0].low == pair[1].low, zip(old.rest, new.rest, strict=False))
        ]
        values = [[word for word in clause.rest[len(shared) :] if word.low != "the"] for clause in (old, new)]
        if not all(values) or any(word.kind in TEMPORAL for words in values for word in words):
            return False
        named = all(words[0].kind == NAME for words in values) and bool(self.gone and self.come)
        titled = "of" in shared and "the" in shared[: shared.index("of")]
        by_whom = old.has("passive") and shared[:1] == ["by"] and old.action not in lexicon.GATHERING
        owned = (
            old.verb == "be"
            and not shared
            and any(word.low == "'s" for word in old.subject)
            and not old.subject[-1].low.endswith("s")
        )
        return titled or (named and (by_whom or owned or bool(old.relation and old.relation.few)))

    def _may_be_one_value(self) -> bool:
        """ "About 1,200" and "1,195"; "MIT" and "Massachusetts Institute of Technology"; "Bob" and "Bobby"."""
        if self.changed:
            return False
        if len(self.pairs) == 1 and (self.old.has("roughly") or self.new.has("roughly")):
            return close_in_size(*self.pairs[0])
        return self.names == [self.gone, self.come] and abbreviates(self.gone, self.come)

    def _of_rivals(self) -> Verdict | None:
        old, (one, other) = self.old, self.pairs[0]
        collects = old.action in (*FEELINGS, "colleague", "dependency") or old.verb in COLLECTING or old.has("able")
        counts = one.kind in AMOUNTS and not _beside(old, one, -1) and bool(_beside(old, one, 1) or one.kind != NUMBER)
        if self.changed:
            return (
                LIKELY
                if collects and not counts and not self.new.has("replaces") and len(old.told) == len(self.gone)
                else CERTAIN
            )
        if old.action in (*FEELINGS, "colleague") or (old.has("able") and not counts):
            return None
        if self._differs_twice():
            return None
        extra = self.unpaired[0] or self.unpaired[1]
        if one.kind in AMOUNTS:
            return self._of_amounts(one, extra)
        if one.kind in TEMPORAL:
            # "Goes to yoga on Mondays" and "is open on Saturdays" leave room for other days.
            state = old.action in lexicon.OPPOSITES or any(word.term in lexicon.OPPOSITES for word in old.told)
            habit = (old.personal and (one.kind == WEEKDAY or (old.verb == "be" and not old.told[0].kind))) or (
                one.kind != TIME and state and (old.verb == "be" or old.has("passive"))
            )
            some = old.about == {"there"} or (old.verb == "have" and old.says("a", "an"))
            return LIKELY if extra or habit or some else CERTAIN
        contrary = opposed(one.low, other.low)
        if extra and _beside(old, one, 1) != _beside(self.new, other, 1):
            return None if takes_many(old) and not (contrary and old.verb == "work") else LIKELY
        if takes_many(old) and not contrary:
            if old.verb in COLLECTING or lexicon.term(old.told[0].low) in lexicon.GATHERING:
                return LIKELY if old.verb == "have" and len(old.told) > 2 else None
            alone = len(old.told) == len(self.gone) and (old.about == {SPEAKER} or old.verb not in ("use", "run"))
            return LIKELY if extra or alone else CERTAIN
        if old.verb in COLLECTING and (old.says("a", "an") or old.verb != "have"):
            return LIKELY
        scopes = any(self.phrases[0].values()) and old.told[0] is not one
        if scopes and (
            lexicon.KINDS.get(one.term) in _SCOPES
            or (takes_many(old) and lexicon.FIELDS.get(one.term) is None and one.low not in ("celsius", "fahrenheit"))
        ):
            return LIKELY
        return (
            LIKELY
            if extra and not (old.verb == "be" and len(extra) == 1 and not any(self.phrases[0].values()))
            else CERTAIN
        )

    def _differs_twice(self) -> bool:
        """Then one of the two differences says when or where the other applies. Not so a meeting's day and hour."""
        places = min(
            len(_phrases(clause, [pair[side] for pair in self.pairs]))
            for side, clause in enumerate((self.old, self.new))
        )
        sorts = {
            one.kind or lexicon.KINDS.get(one.term, "")
            for one, _ in self.pairs
            if not _continues_name(self.old, one, self.gone)
        }
        appointment = sorts <= TEMPORAL | {NUMBER} and self.old.verb == "be" and is_plain_time(self.old)
        return (places > 1 or len(sorts) > 1) and not appointment

    def _of_amounts(self, one: Word, extra: list[Word]) -> Verdict | None:
        old, new = self.old, self.new
        if extra and any(word.low in _VAGUE | _DIMENSIONS for word in (*old.rest, *new.rest)):
            return LIKELY if all(word.low in ("least", "most") for word in extra) else None
        if opposed(_beside(old, one, 1), _beside(new, self.pairs[0][1], 1)):
            return None
        following = old.rest[old.rest.index(one) + 1 :][:1]
        labels = (
            one.kind == NUMBER
            and not (following and following[0].kind == OFTEN)
            and _beside(old, one, -1) not in ("", "size", "number", "port", "version")
        )
        if (labels and takes_many(old) and old.verb not in ("run", "use", "need", "require", "have", "take")) or (
            old.verb in ("allow", "expose", "accept", "support", "open") and _beside(old, one, -1)
        ):
            return None
        # A bare number after a plain noun, as in "reads note 7", may only tell things apart.
        if one.kind == NUMBER and not following and (old.has("command") or (labels and old.verb not in ("be", "have"))):
            before = old.rest[old.rest.index(one) - 1]
            if before is one or not (
                before.kind == NAME or before.term in lexicon.ATTRIBUTES or before.low in lexicon.PREPOSITIONS
            ):
                return None
        # A server may listen on several ports at once.
        several = old.verb in ("listen", "bind", "serve") and _beside(old, one, -1) == "port"
        return LIKELY if several or (extra and not all(word.kind == OFTEN for word in extra)) else CERTAIN

    def _of_other_words(self) -> Verdict | None:
        old, new, changed = self.old, self.new, self.changed
        if min(map(len, self.phrases)) > 1:
            return LIKELY if changed and not takes_many(old) else None
        if not changed and nested_names(self.gone, self.come):
            return None
        if old.relation and old.relation.few:
            return LIKELY
        if old.relation and old.relation.one:
            return self._of_one_at_a_time()
        leads = [next(iter(each.values())) for each in self.phrases]
        if leads[0] != leads[1] and not (new.has("became") and leads[0] in ("", "at")):
            return LIKELY if changed else None
        typed = [any(word.kind not in ("", NAME, NUMBER) for word in words) for words in (self.gone, self.come)]
        if any(typed):
            return LIKELY if changed else None
        single = old.verb in lexicon.SINGLE and (leads[0] not in ("", "for") or (old.has("passive") and not leads[0]))
        single = single and not old.has("able") and not (old.has("passive") and old.verb in ("open", "close"))
        # "Gate B7" and "gate C12".
        labelled = all(
            len(words) == 1 and words[0].kind == NAME and not words[0].low.isalpha() for words in (self.gone, self.come)
        )
        if labelled and _beside(old, self.gone[0], -1) in lexicon.ATTRIBUTES:
            return CERTAIN
        if takes_many(old) and not single:
            return self._of_many()
        if old.verb == "be" and not leads[0]:
            return self._of_predicates()
        located = old.verb == "be" and not old.personal and leads[0] in ("at", "with")
        if changed:
            return CERTAIN if self.alike or located or single else LIKELY
        if (
            all(self.names)
            and (single or located)
            and all(len(each) == 1 for each in self.phrases)
            and self._same_words_before()
        ):
            return CERTAIN if not (old.personal and takes_many(old)) or len(old.told) > len(self.gone) else LIKELY
        return (
            LIKELY
            if self.alike and (self.names[0] or single or not old.personal or len(old.told) > len(self.gone))
            else None
        )

    def _same_words_before(self) -> bool:
        """Not so "runs in Docker" and "runs on AWS"."""
        leads = [
            clause.rest[clause.rest.index(words[0]) - 1].low
            for clause, words in ((self.old, self.gone), (self.new, self.come))
        ]
        return leads[0] == leads[1] or not set(leads) <= lexicon.PREPOSITIONS

    def _of_one_at_a_time(self) -> Verdict | None:
        old, new = self.old, self.new
        direct = all(
            min(each) <= (clause.rest[0].low in lexicon.PREPOSITIONS)
            for each, clause in zip(self.phrases, (old, new), strict=True)
        )
        if not direct or not (self.alike or new.has("began")):
            return LIKELY if self.changed else None
        if len(self.phrases[1]) > 1 and not self.changed:
            return LIKELY
        if old.action == "job" and not self.changed:
            lines = [
                {lexicon.OCCUPATIONS.get(word.term) for word in words} - {None} for words in (self.gone, self.come)
            ]
            return (
                LIKELY
                if lines[0] == lines[1] != {"other"} and (lines[0] or len(old.object) > len(self.gone))
                else CERTAIN
            )
        return CERTAIN if all(self.names) or self.changed or old.action in ("commute", "major") else LIKELY

    def _of_many(self) -> Verdict | None:
        old, new = self.old, self.new
        framed = len(old.told) > len(self.gone) and len(new.told) > len(self.come)
        if old.action in FEELINGS:
            return LIKELY if new.has("replaces", "only") else None
        if framed and self.alike and (new.has("replaces") or (self.changed and old.verb not in COLLECTING)):
            return CERTAIN
        if (
            all(self.names)
            and (framed or not old.personal)
            and old.verb in ("use", "run", "get", "buy", "go", "want", "work", "ship")
        ):
            return LIKELY
        adds = old.verb in COLLECTING or old.has("able")
        return (
            LIKELY
            if new.has("replaces", "only")
            or old.has("only")
            or (self.changed and len(self.phrases[1]) == 1 and not adds)
            else None
        )

    def _of_predicates(self) -> Verdict | None:
        """ "X is A" and "X is B"."""
        old, new, changed = self.old, self.new, self.changed
        articles = {clause.rest[0].low in ("a", "an") for clause in (old, new)}
        if is_singular(old) and old.head:
            plain_will_do = old.head.term in lexicon.LABELS or _is_singled_out(old)
            if (all(self.names) and (len(articles) == 1 or plain_will_do)) or (
                self.alike and (changed or plain_will_do)
            ):
                return CERTAIN
            return LIKELY if changed or plain_will_do or (self.alike and len(articles) == 1) else None
        definite = all(clause.rest[0].low in ("the", *lexicon.POSSESSIVES) for clause in (old, new))
        framed = len(old.told) > len(self.gone) and len(new.told) > len(self.come)
        if changed:
            return (
                CERTAIN
                if self.alike and ((new.has("became") and not old.personal) or framed or self.names[0])
                else LIKELY
            )
        if (
            not old.personal
            and all(self.names)
            and old.head
            and old.head.term not in lexicon.SEVERAL
            and not old.head.low.endswith("s")
        ):
            return LIKELY if True in articles else CERTAIN
        return (
            LIKELY
            if not old.personal
            and (all(self.names) or definite or framed or (articles == {True} and len(old.about) > 1))
            else None
        )


def is_plain_time(clause: Clause) -> bool:
    return all(word.kind in TEMPORAL or word.kind == NUMBER for word in clause.told) and not any(
        word.kind == WEEKDAY and word.low.endswith("s") for word in clause.told
    )
