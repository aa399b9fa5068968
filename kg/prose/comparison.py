"""Whether a later piece of prose restates an earlier one, ends it, may end it, or leaves it alone."""

from collections.abc import Iterator
from dataclasses import replace

from kg.prose import contraries, events, lexicon, values
from kg.prose.clauses import OURSELVES, Clause, clauses
from kg.prose.likeness import by_likeness
from kg.prose.relatedness import related_change, related_state
from kg.prose.restating import restates, says_the_same
from kg.prose.verdict import Finding, Verdict, finding
from kg.prose.words import NAME

_UNKNOWN_SUBJECTS = frozenset({"it", "this", "that", "you"})
_EVENT_RULES = (events.new_value, events.ending, events.replacement, events.transition)
_OTHERS_OWN = frozenset({"his", "her", "their", "your"})
_SOMEBODY = frozenset({"he", "she", "they"})
# The looser rules hold only for short memories: in long ones, some words always meet by chance.
_FEW_WORDS, _SOME_WORDS = 7, 12


def compare(earlier: str, later: str) -> Finding | None:
    olds, news = clauses(earlier), clauses(later)
    if restates(earlier, later):
        return Finding(Verdict.RESTATES, "it says the same")
    sizes = [sum(len(clause.content) for clause in each) for each in (olds, news)]
    short = sizes[0] <= _FEW_WORDS and sizes[1] <= _SOME_WORDS and len(olds) <= 2 and len(news) <= 3
    findings = [max(filter(None, (_compare(old, new, short) for new in news)), default=None) for old in olds]
    best = max(filter(None, findings), default=None)
    if best is None and len(olds) <= 2 >= len(news):
        return by_likeness(earlier, later)
    if best is None or (len(olds) > 2 and best.verdict < Verdict.CERTAIN):
        return None
    # Closing a memory takes all that it says with it.
    if best.verdict == Verdict.CERTAIN and not all(each and each.verdict == Verdict.CERTAIN for each in findings):
        return finding(f"{best.why}, but the older memory says more", False)
    return best


def _are_strangers(old: Clause, new: Clause) -> bool:
    """Two people, of whom neither speaks of the other or takes the other's role. Most pairs end here."""
    if not (old.personal and new.personal) or new.former or old.about <= OURSELVES >= new.about:
        return False
    apart = old.about.isdisjoint(new.about) and old.about.isdisjoint(new.terms) and new.about.isdisjoint(old.terms)
    alike = len(old.content & new.content) > 1 or old.terms <= new.terms
    return apart and (not alike or bool(old.relation and old.action == new.action))


def _compare(old: Clause, new: Clause, short: bool) -> Finding | None:
    if _are_strangers(old, new):
        return None
    if not (old.verb and old.content and new.content) or (
        old.action in lexicon.OPINIONS and not old.relation and not new.has("negated")
    ):
        return None
    if old.has("hedged") or new.has("hedged", "history") or (new.has("still") and not new.has("negated")):
        return None
    if (
        (new.has("guess") and not (new.announces or old.has("guess")))
        or (old.about | new.about) & _UNKNOWN_SUBJECTS
        or says_the_same(old, new)
    ):
        return None
    found = [*_findings(old, new, short)]
    if bool(turned_old := turned(old)) != bool(turned_new := turned(new)):
        found += _findings(turned_old or old, turned_new or new, short)
    best = max(filter(None, found), default=None)
    if len(old.content) > _FEW_WORDS and not _mostly_alike(old, new):
        return None
    if old.setting and new.setting and not (old.setting <= new.setting or new.setting <= old.setting or new.announces):
        return None
    return finding(best.why, False) if best and best.verdict == Verdict.CERTAIN and _is_unsure(old, new) else best


def _is_unsure(old: Clause, new: Clause) -> bool:
    unplaced = old.action == new.action and (old.has("unplaced") or new.has("unplaced"))
    return unplaced or new.has("guess", "implied") or _undated_future(old, new) or bool(old.about & _SOMEBODY)


def _undated_future(old: Clause, new: Clause) -> bool:
    """ "Will move to Lima" does not say when Oslo ends."""
    return new.has("future") and not old.has("future") and not new.when and (new.personal or new.has("ends", "became"))


def turned(clause: Clause) -> Clause | None:
    """ "Ana is the team lead" as "the team lead is Ana"."""
    definite = bool(clause.rest) and (clause.rest[0].low in ("the", *lexicon.POSSESSIVES) or clause.says("'s"))
    if clause.verb != "be" or clause.relation or not definite or any(word.kind != NAME for word in clause.subject):
        return None
    other = replace(clause, subject=clause.rest, rest=clause.subject)
    return other if clause.subject and values.is_singular(other) else None


def _findings(old: Clause, new: Clause, short: bool) -> Iterator[Finding | None]:
    same, alike = _same_subject(old, new), old.action == new.action and old.has("negated") == new.has("negated")
    if old.has("past", "history") and not old.has("negated"):
        # What was done once has one doer and one place, so two accounts may be at odds. Neither ends the other.
        if (
            same
            and alike
            and new.has("past")
            and (old.has("passive") or old.verb == "be" or new.announces)
            and not (old.when or new.when)
        ):
            found = values.differing_values(old, new) if old.about != {"there"} else None
            yield found and finding(found.why, False)
    elif old.has("ends"):
        yield events.resumption(old, new) if same or old.about <= new.terms else None
    elif new.has("added"):
        yield contraries.denial(old, new) if same and not new.has("negated") else None
        yield finding("the older allows no other", False) if same and alike and old.has("only") else None
    else:
        if same:
            yield from (contraries.denial(old, new), contraries.opposite_verbs(old, new), events.acquisition(old, new))
        if alike and _both_states(old, new):
            found = values.differing_values(old, new) if same else _near_subject(old, new)
            yield found if short or (found and (found.verdict == Verdict.CERTAIN or _mostly_alike(old, new))) else None
            yield contraries.other_holder(old, new)
        if not old.has("negated"):
            found = max(filter(None, (rule(old, new, same) for rule in _EVENT_RULES)), default=None)
            yield (
                found
                if short or (found and found.verdict == Verdict.CERTAIN and len(old.content) <= _FEW_WORDS)
                else None
            )
        if short:
            yield related_change(old, new, same) or (related_state(old, new, same) if _both_states(old, new) else None)


def _mostly_alike(old: Clause, new: Clause) -> bool:
    return 2 * len(old.content & new.content) > len(old.content | new.content)


def _same_subject(old: Clause, new: Clause) -> bool:
    owners = [_OTHERS_OWN.intersection(word.low for word in each.subject) for each in (old, new)]
    if owners[0] != owners[1]:
        return False
    longer, shorter = (old, new) if len(old.about) > len(new.about) else (new, old)
    return old.about == new.about or {*old.about, *new.about} == {"we", "team"} or _name_within(longer) == shorter.about


def _name_within(clause: Clause) -> frozenset[str]:
    """ "Our dog Biscuit" is "Biscuit"."""
    lows = {word.low for word in clause.subject}
    if lows.isdisjoint(("my", "our")) or lows & {"'s", "and", *lexicon.PREPOSITIONS}:
        return frozenset()
    ends = (clause.subject[0], clause.subject[-1])
    return frozenset(
        word.term for word in clause.subject if word.kind == NAME and any(end.kind == NAME for end in ends)
    )


def _both_states(old: Clause, new: Clause) -> bool:
    lasting = not new.has("perfect") or (new.has("passive", "changed", "ongoing") and not old.has("perfect"))
    return lasting and not new.has("past", "ends") and bool(old.verb and new.verb)


def _near_subject(old: Clause, new: Clause) -> Finding | None:
    """ "The team standup" and then "the standup"."""
    if not (old.head and new.head and old.head.term == new.head.term) or (old.personal and old.head.kind != NAME):
        return None
    shorter = new.about < old.about
    if not (shorter or old.about < new.about) or not (found := values.differing_values(old, new)):
        return None
    if new.announces:
        return found if shorter else finding(found.why, False)
    return finding(found.why, False) if shorter and found.verdict == Verdict.CERTAIN else None
