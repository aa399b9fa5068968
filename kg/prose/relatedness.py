"""The last resort: the later clause tells of a change, and speaks of what the earlier one does. It closes nothing."""

from kg.prose import lexicon, values
from kg.prose.clauses import OURSELVES, Clause
from kg.prose.verdict import Finding, Verdict
from kg.prose.words import AMOUNTS, Word
from kg.prose.words_compared import TEMPORAL, only_in, rivals


def related_change(old: Clause, new: Clause, same: bool) -> Finding | None:
    announced = new.announces or new.has("ends", "ceased") or new.says("back")
    if not (announced or _tells_news(old, new, same)) or _is_another(old, new) or not (same or _concerns(old, new)):
        return None
    if (new.has("negated") and (old.has("negated") or not announced)) or (same and _repeats(old, new)):
        return None
    if old.action in lexicon.OPINIONS and not (new.announces or new.has("ends", "ceased")):
        return None
    # "Got" and "made" say little of a change, unless they speak of most of what the earlier does.
    eventful = new.verb in lexicon.CHANGING | lexicon.UPSETTING and (
        new.action not in lexicon.LIGHT or len(new.content) < 5
    )
    upsets = announced or eventful or old.has("negated") or not old.personal
    content = old.content - (old.about if old.personal else frozenset())
    shared = _shared(old, new, content, same)
    by_words = shared and (3 if upsets else 1.5) * len(shared) >= len(content) and not _is_aside(old, new, shared)
    # Whatever has now become of a thing, its old state is in doubt.
    in_a_state = (old.verb == "be" or old.has("passive")) and not any(word.kind in AMOUNTS for word in old.told)
    by_subject = same and not old.personal and in_a_state and (new.announces or new.has("ends", "perfect"))
    by_field = upsets and (same or (old.about | new.about) <= OURSELVES) and _fields(old) & _fields(new)
    related = by_words or by_field or by_subject
    return Finding(Verdict.RELATED, "it tells of a change to the same thing") if related else None


def _tells_news(old: Clause, new: Clause, same: bool) -> bool:
    if any(word.low == "new" for word in new.subject[1:]):
        return True
    if new.has("perfect"):
        return not old.has("perfect") or old.has("negated")
    # "Was written by" is as timeless as "is".
    return new.has("became") or (
        new.has("past") and new.verb != "be" and (same or not (new.has("passive") and new.says("by")))
    )


def _repeats(old: Clause, new: Clause) -> bool:
    """Whether the later says all that the earlier does, and more."""
    denies = old.has("negated") or new.has("ends", "negated") or new.former
    return old.verb != "be" and old.terms <= new.terms | new.about and not denies


def _shared(old: Clause, new: Clause, content: frozenset[str], same: bool) -> set[str]:
    spoken = new.content | {word.term for word in (*new.former, *new.agent)}
    figures = {word.term for word in old.told if word.kind in AMOUNTS | TEMPORAL}
    shared = {term for term in content - figures if any(_akin(term, other) for other in spoken)}
    verbs = {old.action, *map(lexicon.term, (old.action, old.verb))}
    if (not same and shared <= verbs) or (old.action == new.action and (new.has("ceased") or values.takes_many(old))):
        return shared - verbs
    return shared


def related_state(old: Clause, new: Clause, same: bool) -> Finding | None:
    """Both say how one thing is, in nearly the same words, and the rest is not plainly about something else."""
    gone, come = only_in(old, new), only_in(new, old)
    if not (gone and come) or old.has("negated", "able") or new.has("negated") or _is_another(old, new):
        return None
    rivalled = [one for one in gone if any(rivals(one, other) for other in come)]
    if same and old.action == new.action:
        related = not rivalled and _may_replace(old, new, gone, come)
    else:
        typed = any(
            word.kind in AMOUNTS | TEMPORAL or (word.term in lexicon.KINDS and not old.personal) for word in rivalled
        )
        related = typed and _is_reworded(old, new, same)
    return Finding(Verdict.RELATED, "it says something else of the same thing") if related else None


def _is_reworded(old: Clause, new: Clause, same: bool) -> bool:
    """ "Passwords must be 8 characters long" and "the password length is 12 characters"."""
    if old.action == new.action and (old.about ^ new.about) - lexicon.GENERIC - {"minimum", "maximum"}:
        return False
    if not any(one.about - OURSELVES <= other.about | other.terms for one, other in ((old, new), (new, old))):
        return False
    shared, either = len(old.content & new.content), len(old.content | new.content)
    return 5 * shared >= 2 * either or (same and "be" in (old.action, new.action) and shared > 1)


def _may_replace(old: Clause, new: Clause, gone: list[Word], come: list[Word]) -> bool:
    if any(word.kind in AMOUNTS | TEMPORAL for word in gone + come) or values.nested_names(gone, come):
        return False
    # "Takes his coffee black": the thing is the same, and how it is taken is not.
    if old.rest[0].low in lexicon.POSSESSIVES and old.told[0].term == new.told[0].term:
        return True
    if old.action in values.FEELINGS or any(word.term in lexicon.KINDS for word in gone + come):
        return False
    if values.takes_many(old):
        # "Follows a keto diet" and "follows a vegan diet".
        return old.told[-1].term == new.told[-1].term and old.told[-1].term in lexicon.ATTRIBUTES - lexicon.SEVERAL
    if old.verb == "be":
        return values.is_singular(old) or (not old.personal and len(old.about) > 1)
    return bool(old.relation) or (
        old.verb in lexicon.SINGLE
        and (old.rest[0].low == new.rest[0].low or (old.verb == "live" and "alone" in old.terms | new.terms))
    )


def _concerns(old: Clause, new: Clause) -> bool:
    """Whether two clauses with different subjects may be about one thing."""

    def names(one: Clause, other: Clause) -> bool:
        found = [term for term in one.about if any(_akin(term, each) for each in other.content | other.about)]
        return 2 * len(found) >= len(one.about) and not one.about <= OURSELVES

    spoken = new.content | {word.term for word in new.former}
    both_ours = old.about <= OURSELVES | {"there"} and new.about <= OURSELVES
    return both_ours or names(old, new) or names(new, old) or len(old.content & spoken) > 1


def _fields(clause: Clause) -> frozenset[str]:
    return frozenset().union(*(lexicon.FIELDS.get(term, ()) for term in clause.terms))


def _akin(term: str, other: str) -> bool:
    """As "intern" and "internship" are, or "nail" and "nail-biting"."""
    short, long = sorted((term, other), key=len)
    return short == long or (len(short) > 3 and short.isalpha() and (long.startswith(short) or long.endswith(short)))


def _is_aside(old: Clause, new: Clause, shared: set[str]) -> bool:
    """In "bought tyres for the Volvo", what happened did not happen to the Volvo."""
    has_object = (
        bool(new.rest) and new.rest[0].low not in lexicon.PREPOSITIONS and new.verb != "be" and not new.has("passive")
    )
    central = (
        new.object | {new.action} | (frozenset() if new.personal else new.about) | {word.term for word in new.former}
    )
    return (
        has_object
        and not old.has("negated")
        and not new.announces
        and not any(_akin(term, other) for term in shared for other in central)
    )


def _is_another(old: Clause, new: Clause) -> bool:
    """Whether the later is about somebody or something else of the same sort: "the front door" and "the back door"."""
    if old.about == new.about or not (old.head and new.head) or new.agent or new.has("succeeds"):
        return False
    if (
        new.head.term in lexicon.PEOPLE - OURSELVES - {"user"}
        and old.personal
        and new.head.term not in old.about | old.terms
    ):
        return True
    if old.personal and new.personal:
        strangers = old.about.isdisjoint(new.about | new.terms) and new.about.isdisjoint(old.terms)
        strangers = strangers and not (old.about | new.about) <= OURSELVES
        return strangers and (
            len(old.content & new.content) < 2 or (not new.announces and new.verb not in lexicon.UPSETTING)
        )
    differ = old.about - new.about - new.terms and new.about - old.about - old.terms
    return bool(differ) and (
        old.head.term == new.head.term or (len(old.about) == len(new.about) > 1 and old.action == new.action)
    )
