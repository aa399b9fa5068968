"""The later clause tells of something that happened. Does that end the state which the earlier one describes?"""

from kg.prose import lexicon, values
from kg.prose.clauses import OURSELVES, SPEAKER, Clause
from kg.prose.lexicon import GENERIC
from kg.prose.values import LIKING
from kg.prose.verdict import Finding, finding
from kg.prose.words import AMOUNTS, NAME, TIME
from kg.prose.words_compared import TEMPORAL, only_in, rivals

_DYING = ("die", "pass_away")
# Each of these also has a sense in which nothing ends.
_MILD_ENDINGS = frozenset("close finish complete expire archive split kick run_out take_out give_back".split())
_MOVEMENTS = frozenset({"leave", "drop", "lift", "end", "stop"})
_DEPARTURES = frozenset("retire discharge lay_off fire quit resign churn pull_out withdraw step_down".split())
_ENDED_BY = {
    "partner": ("break_up", "split_up"),
    "spouse": ("divorce",),
    "fiance": ("break_up", "split_up"),
    "home": ("move_out", "move_away"),
    "employer": ("retire", "resign", "quit", "lay_off", "fire", "let_go", "leave_for"),
    "job": ("retire", "resign"),
}
# Doing one of these once ends no state.
_PASSING = ("eat", "have", "cook", "make", "buy", "find", "order", "try", "drink", "date")


def new_value(old: Clause, new: Clause, same: bool) -> Finding | None:
    """ "The gym costs 40" and "they put the gym fee up to 48": one thing, and a new value of the same kind."""
    if (
        new.has("negated", "ends", "past")
        or old.action in LIKING
        or (same and old.action == new.action and not new.has("became"))
    ):
        return None
    everything, topic = old.about | old.terms, new.about - OURSELVES - GENERIC
    # It speaks of nothing that the older does not, or else adds a word to the older's subject.
    within = topic <= everything and (bool(topic) or same)
    extends = not old.personal and old.about - GENERIC <= topic and len(topic - everything) < 2
    gone, come = only_in(old, new), only_in(new, old)
    pairs = [(one, other) for one in gone for other in come if rivals(one, other, new.announces)]
    typed, why = any(one.kind in AMOUNTS | TEMPORAL for one, _ in pairs), "it gives a new value"
    if not new.announces:
        # The same is said in other words only if the verb of one is a noun in the other.
        reworded = (
            "be" in (old.action, new.action)
            and old.action != new.action
            and not same
            and len(old.content & new.content) > 1
        )
        return finding(why, False) if reworded and typed and len(topic - everything) < 3 else None
    if not (within or extends):
        return None
    told_anew = within and new.has("became", "began") and (same or not new.personal)
    renamed = gone and all(word.kind == NAME for word in gone) and any(word.kind == NAME for word in come)
    if told_anew and (pairs or (renamed and new.has("became") and not (new.personal and values.takes_many(old)))):
        return finding(why, not (same and values.takes_many(old) and len(come) > len(gone) + 1))
    fresh = [word for word in come if not word.kind and not any(word is other for _, other in pairs)]
    whole_subject = topic >= old.about - GENERIC or len(topic) > 1
    if typed and within and not old.personal and len(fresh) < 2 and whole_subject:
        return finding(why, True)
    return finding(why, False) if pairs or (within and gone and new.has("became")) else None


def ending(old: Clause, new: Clause, same: bool) -> Finding | None:
    if not new.has("ends"):
        return None
    why = "it says that this has ended"
    couple = (
        any(word.low == "and" for word in new.subject) and old.about <= new.about and new.about - old.about <= old.terms
    )
    if (
        (same or couple)
        and new.verb in _ENDED_BY.get(old.action, ())
        and (new.object <= old.terms or new.verb == "leave_for")
    ):
        return finding(why, True)
    sure = not (old.action in LIKING or old.says("and") or new.verb in _MILD_ENDINGS)
    if new.has("passive") or not new.object or new.verb in _DYING:
        sure_of_subject = _subject_ends(old, new, same)
        return None if sure_of_subject is None else finding(why, sure and sure_of_subject)
    named, everything = new.object - GENERIC or new.object, old.about | old.terms
    ours = same or (new.about <= OURSELVES and (old.about <= OURSELVES | {"there"} or not old.personal))
    if named <= everything and (ours or (not new.personal and (named == old.about or len(named) > 1))):
        timed = any(word.kind in (*AMOUNTS, TIME) for word in only_in(new, old))
        lasting = old.relation or old.verb in ("be", "use", "take", "work", "play", "support", "host", "run", "publish")
        an_instance = new.rest[0].low in ("a", "an", "some") or new.rest[0].low in lexicon.PREPOSITIONS
        return finding(why, sure and not timed and not an_instance and (lasting or new.verb not in _MOVEMENTS))
    mostly = 2 * len(named & everything - lexicon.LIGHT) >= len(named) and not any(
        word.kind in AMOUNTS for word in new.told
    )
    return finding(why, False) if (ours or not new.personal) and mostly else None


def _subject_ends(old: Clause, new: Clause, same: bool) -> bool | None:
    """Whether it is sure that what has ended is what the older speaks of; None if it is not even likely."""
    ended, everything = new.about - GENERIC or new.about, old.about | old.terms
    if not (same or (ended != {SPEAKER} and ended <= everything)):
        return False if not new.personal and 2 * len(ended & everything) > len(ended) else None
    if new.verb in _DYING:
        return same and new.personal and old.verb != "be"
    if new.personal and same:
        return False if new.verb in _DEPARTURES else None
    return not new.personal or (new.has("passive") and not old.personal)


def resumption(old: Clause, new: Clause) -> Finding | None:
    named = old.object or old.about
    renews = new.verb.startswith("re") and new.has("past", "perfect")
    again = (
        named <= new.terms | new.about
        and not new.has("negated", "ends")
        and (renews or (not new.has("past") and (old.object or new.announces)))
    )
    return finding("it takes up again what had ended", False) if again else None


def acquisition(old: Clause, new: Clause) -> Finding | None:
    """ "Has no car" and "bought a car"."""
    lacked = old.has("negated") and (old.action in lexicon.HAVING or old.has("perfect")) and old.object
    if not lacked or new.has("negated") or not new.has("past", "perfect") or new.action not in lexicon.GETTING:
        return None
    if old.object <= new.object and not only_in(old, new):
        return finding("it has what was lacking", new.object <= old.object or new.told[-1].term in old.object)
    return None


def replacement(old: Clause, new: Clause, same: bool) -> Finding | None:
    former = frozenset(word.term for word in new.former if word.tells and word.low not in ("old", "me"))
    everything, why = old.about | old.terms, "it names what it replaces"
    if new.has("negated") or not former & everything:
        return None
    if new.has("succeeds") or (old.about <= former and old.action == new.action):
        if same or (new.about <= everything and not new.about <= OURSELVES):
            return None
        role = (former | new.terms) - old.about - {new.action}
        return finding(why, role & old.terms and len(role - everything) < 2)
    if old.personal and not (same or old.about <= OURSELVES or new.about <= everything):
        return None
    if all(word.term in everything for word in new.told) or any(word.kind in AMOUNTS for word in new.subject):
        return None
    if not new.announces:
        return finding(why, True) if same and old.action == new.action and old.former and former & old.terms else None
    concerned = same or bool(new.about & everything) or (new.about | old.about) <= OURSELVES
    return finding(why, former <= everything and concerned and old.action not in LIKING)


def transition(old: Clause, new: Clause, same: bool) -> Finding | None:
    """Marrying ends being single, and a repair ends a fault."""
    if (new.has("negated", "future", "rule") and not new.has("began")) or old.action in LIKING or new.action in LIKING:
        return None
    ended = frozenset().union(*(lexicon.TRANSITIONS.get(term, ()) for term in new.terms))
    if ended.isdisjoint(old.terms | old.about):
        return None
    couple = any(word.low == "and" for word in new.subject) and old.about <= new.about
    thing = not old.personal and bool(old.about & new.content) and old.about - ended <= new.content
    if not (same or couple or thing or (not new.personal and new.about <= old.about | old.terms)):
        return None
    if len(old.terms - lexicon.LIGHT) > 3:
        return None
    state = old.verb == "be" or old.has("passive", "ongoing")
    happened = new.announces or (
        new.has("past", "perfect", "became", "passive") and not (old.personal and new.verb in _PASSING)
    )
    why = "it tells of what ends that state"
    if state and happened and len(old.terms - ended - new.terms - new.about) < 2 and ended & new.terms <= old.terms:
        return finding(why, not new.says("before", "until"))
    return finding(why, False) if happened or (len(old.terms - lexicon.LIGHT) <= 2 and not new.has("past")) else None
