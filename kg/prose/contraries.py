"""Two statements of how things are that cannot both hold: by a negation, an opposite, or one role with two holders."""

from kg.prose import lexicon
from kg.prose.clauses import Clause
from kg.prose.verdict import Finding, finding
from kg.prose.words_compared import only_in, opposed

_WANTING = ("like", "dislike", "interest", "want", "need")
_TITLES = frozenset(map(lexicon.term, "team dr mr mrs ms prof".split()))
_SHARED_ROLES = frozenset(
    map(lexicon.term, "partner mentor roommate teacher reviewer maintainer admin sponsor".split())
)


def denial(old: Clause, new: Clause) -> Finding | None:
    if old.has("negated") == new.has("negated"):
        return None
    denied, affirmed = (old, new) if old.has("negated") else (new, old)
    # "Should not" does not say that it is not so, and "did not" speaks of one time.
    other_mood = old.has("rule") != new.has("rule") and not (
        new.has("ceased") or old.has("guess", "able") or old.subject == ()
    )
    if other_mood or affirmed.has("ends") or (new.has("past") and (new is denied or not old.has("past", "perfect"))):
        return None
    same_verb = denied.action == affirmed.action or (lexicon.term(denied.verb) in affirmed.terms and not denied.told)
    having = denied.action in lexicon.HAVING and bool(denied.told) and affirmed.action not in _WANTING
    if not (same_verb or (having and (affirmed.action in (*lexicon.HAVING, *denied.terms) or denied.has("ceased")))):
        return None
    beyond = [word for word in only_in(denied, affirmed) if word.term != lexicon.term(affirmed.verb)]
    beyond = [word for word in beyond if affirmed.object.isdisjoint(lexicon.CASES.get(word.term, ()))]
    more = only_in(affirmed, denied)
    if beyond:
        partly = not more or (len(beyond) < len(denied.told) and denied.object & affirmed.object)
        return (
            finding("it denies something like it", False)
            if partly and new.has("ceased", "changed") and old.told
            else None
        )
    listed = more and affirmed is old and old.says("and", ",", "or")
    # "Does not drink" and "drinks tea" may both hold, and so may "has no car" and "has a car seat".
    narrower = more and not denied.told and affirmed.rest[0].tells and affirmed.verb in ("drink", "eat", "drive")
    modified = (
        denied.told
        and more
        and any(word.term in affirmed.object and word.start > _last(affirmed, denied) for word in more)
    )
    return finding("one denies the other", not (listed or narrower or (modified and affirmed.action in lexicon.HAVING)))


def _last(clause: Clause, other: Clause) -> int:
    """Where the last of the words stands that it shares with the other."""
    return max((word.start for word in clause.told if word.term in other.terms), default=0)


def opposite_verbs(old: Clause, new: Clause) -> Finding | None:
    if old.has("negated", "able") or new.has("negated"):
        return None
    sides = [
        each.told[0].low if each.verb == "be" and not each.relation and each.told else each.verb for each in (old, new)
    ]
    feelings = bool(old.relation and new.relation and old.relation.opposite == new.relation.name)
    if not (feelings or (old.action != new.action and opposed(*sides))):
        return None
    gone, come = (
        [word for word in only_in(one, other) if word.low != side]
        for one, other, side in ((old, new, sides[0]), (new, old, sides[1]))
    )
    why = "it gives the opposite"
    if new.has("past") and old.verb != "be" and not old.has("passive", "ongoing"):
        return None if gone or come else finding(why, False)
    if come and (gone or (feelings and not new.announces)):
        return None
    return finding(why, not come or new.announces)


def other_holder(old: Clause, new: Clause) -> Finding | None:
    """ "Ana is the team lead" and "Bo is the team lead"."""
    if old.has("negated", "able") or not old.about.isdisjoint(new.about - _TITLES) or not old.told:
        return None
    if only_in(old, new) or only_in(new, old):
        return None
    terms, definite = (
        {word.term for word in old.told},
        old.rest[0].low in ("the", *lexicon.POSSESSIVES) or old.says("'s"),
    )
    role = old.verb == "be" and definite and terms.isdisjoint(lexicon.SEVERAL) and not old.told[-1].low.endswith("s")
    holds = old.action in lexicon.HOLDING or old.says("charge", "responsible", "call", "on-call")
    why = "it gives the role to another"
    if new.announces or (role and new.says("new")):
        return finding(why, role or holds) if role or holds or definite else None
    if role or (holds and (definite or old.says("charge", "call", "on-call"))):
        return finding(why, role and terms & lexicon.ATTRIBUTES and terms.isdisjoint(_SHARED_ROLES))
    return None
