"""Brings the many ways of saying one thing to one form of clause."""

from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from kg.prose import lexicon, names
from kg.prose.words import AMOUNTS, CALENDAR, DAY, NAME, NUMBER, TIME, Word

if TYPE_CHECKING:
    from kg.prose.clauses import Clause

_LONGEST_PHRASE = 5
_PASSED_OVER = frozenset({"a", "an", "the", "new"})
_PARTICLES = frozenset({"up", "down", "back", "forward", "over", "out", "ahead", "off", "all", "way"})
_GOALS = ("to", "up_to", "into", "onto")
_ANY_MOVE = ("move_to", "move_back_to", "move_over_to", "move_into")
_REPLACING = frozenset({"replace", "swap", "trade", "exchange", "succeed", "supersede", "overtake"})
# These tell of a change only with a direction, as in "put the rent up to".
_WEAKLY_CHANGING = frozenset("go put bring fall pass hand turn climb jump give make take carry send".split())
_AS_BEING = frozenset({"become", "remain", "equal", "total", "default", "turn"})
_BEING_PHRASES = frozenset(
    """be_set_to be_set_for be_set_at be_schedule be_locate be_hold take_place be_plan_for be_configure_to be_cap_at
    be_limit_to be_down_to be_up_to""".split()
)


def normalised(clause: "Clause") -> "Clause":
    for step in (_phase, _former, _when, _relation, _change, _ending, _attribute, _occupation):
        clause = step(clause)
    return clause


def _marked(clause: "Clause", *marks: str, without: tuple[str, ...] = (), **changes: object) -> "Clause":
    return replace(clause, marks=clause.marks.difference(without).union(marks), **changes)  # type: ignore[arg-type]


def _happened(clause: "Clause") -> bool:
    return clause.has("past", "perfect", "future", "became") or (clause.has("ongoing") and bool(clause.when))


def _place_of(words: tuple[Word, ...], *lows: str) -> int | None:
    return next((position for position, word in enumerate(words) if word.low in lows), None)


def _phase(clause: "Clause") -> "Clause":
    """ "Stopped smoking" and "started to run" are about their second verb."""
    rest, verb = clause.rest, clause.verb
    if verb in ("stand", "bear", "abide") and clause.has("able") and clause.has("negated"):
        return _marked(clause, without=("able", "negated"), verb="hate")
    leads = {
        ("stop",): "ceased", ("quit",): "ceased", ("cease",): "ceased", ("give", "up"): "ceased",
        ("start",): "changed", ("begin",): "changed", ("resume",): "changed", ("take", "up"): "recent",
        ("switch", "to"): "replaces", ("go", "back", "to"): "replaces", ("be", "back", "to"): "replaces",
        ("decide",): "changed", ("have", "to"): "rule", ("need", "to"): "rule", ("tend",): "still", ("keep",): "still",
    }  # fmt: skip
    for lead, mark in leads.items():
        skipped = len(lead) - 1
        if verb != lead[0] or tuple(word.low for word in rest[:skipped]) != lead[1:]:
            continue
        infinitive = lead[-1] == "to" and mark == "rule"
        if [word.low for word in rest[skipped : skipped + 1]] == ["to"]:
            skipped, infinitive = skipped + 1, True
        base, forms = lexicon.VERBS.get(rest[skipped].low if len(rest) > skipped else "", ("", frozenset()))
        if ("base" if infinitive else "ing") in forms:
            if clause.has("negated"):
                return _marked(clause, "hedged")
            dated = ["dated"] * clause.has("past", "perfect", "future")
            return _marked(clause, mark, *dated, without=("past", "perfect"), verb=base, rest=rest[skipped + 1 :])
    return clause


def _former(clause: "Clause") -> "Clause":
    """ "From A to B", "B instead of A" and "replaced A with B" all say what went."""
    rest, verb = clause.rest, clause.verb
    clause = _marked(clause, "negated", without=("past",)) if clause.has("ceased") else clause
    if verb in _REPLACING or (verb == "take" and _place_of(rest[:3], "over") is not None):
        link = _place_of(rest, "with", "by") if verb == "replace" else _place_of(rest, "for")
        if link is None and (clause.about <= {"i", "we"} or clause.says("in", "on")) and verb != "take":
            return clause
        if link is None or verb == "take":
            return _marked(clause, "replaces", "succeeds", former=tuple(word for word in rest if word.low != "over"))
        former = (
            clause.subject
            if clause.has("passive")
            else tuple(word for word in rest[:link] if word.low not in _PARTICLES)
        )
        return _marked(
            clause, "replaces", former=former, verb="switch", rest=(Word("to", "to", 0, 0), *rest[link + 1 :])
        )
    source, goal = _place_of(rest, "from", "off", "out_of"), _place_of(rest, *_GOALS)
    if _alters(clause) and source is not None and goal is not None:
        stop = goal if source < goal else len(rest)
        return _marked(clause, "changed", former=rest[source + 1 : stop], rest=rest[:source] + rest[stop:])
    for position, word in enumerate(rest):
        before = rest[position - 1].low if position else ""
        paired = (word.low == "not" and before in (",", "and")) or (word.low == "from" and before in ("up", "down"))
        if word.low in lexicon.DISPLACING or paired:
            return _marked(clause, "replaces", former=rest[position + 1 :], rest=rest[: position - paired])
        if verb == "prefer" and word.low in ("over", "to") and position:
            return replace(clause, former=rest[position + 1 :], rest=rest[:position])
    return clause


def _alters(clause: "Clause") -> bool:
    """A verb that the lists lack is taken for a change if it starts with "re", as "rebooked" does."""
    verb = clause.verb
    changing = verb in lexicon.CHANGING or (verb.startswith("re") and verb not in lexicon.VERBS)
    return changing and (_happened(clause) or (verb in ("delay", "postpone", "reschedule") and clause.has("passive")))


def _when(clause: "Clause") -> "Clause":
    """Takes out the words that date the clause. Where a date is itself the value, it stays."""
    if (since := _place_of(clause.rest, "since")) and not any(word.kind for word in clause.rest[since:]):
        return _marked(clause, "changed", "since", rest=clause.rest[:since])
    rest, narrates = clause.rest, clause.has("past", "perfect", "became", "dated")
    narrates = narrates or (clause.verb in ("move", "start", "join", "relocate") and clause.personal)
    for position, word in enumerate(rest):
        is_year = word.kind == NUMBER and len(word.low) == 4 and word.low[:2] in ("19", "20")
        if not (word.kind in CALENDAR or is_year):
            continue
        leads = [each.low for each in rest[max(0, position - 2) : position]]
        lead = leads[-1] if leads else ""
        since = lead in ("since", "starting", "effective", "beginning") or leads == ["as", "of"]
        since = since or (lead == "from" and _place_of(rest[position:], "to", "until") is None)
        loose = lead not in lexicon.PREPOSITIONS and not is_year and (word.kind == DAY or "_" in word.low)
        if since or (narrates and (lead in ("in", "on") or loose) and clause.verb not in ("be", "bear", "schedule")):
            first = position - (2 if leads == ["as", "of"] else 0 if loose and not since else 1)
            stop = (
                position
                + 1
                + (position + 1 < len(rest) and rest[position + 1].kind == NUMBER and len(rest[position + 1].low) == 4)
            )
            marks = ["changed", "since"] if since else []
            return _marked(clause, *marks, when=rest[first:stop], rest=rest[:first] + rest[stop:])
    return clause


def _phrases(clause: "Clause") -> list[tuple[str, int]]:
    """The verb with the words after it, longest first, each with how many of those words it takes."""
    lead = "get_" if clause.has("became") else "be_" if clause.has("passive") else ""
    found = [(phrase := lead + clause.verb, 0)]
    for position, word in enumerate(clause.rest[:_LONGEST_PHRASE]):
        if word.low not in _PASSED_OVER:
            phrase += "_" + ("friend" if word.low == "friends" else lexicon.base_of(word.low))
            found.append((phrase, position + 1))
    return found[::-1]


def _relation(clause: "Clause") -> "Clause":
    for phrase, count in _phrases(clause):
        rest = clause.rest[count:]
        if phrase in _BEING_PHRASES or (phrase in _AS_BEING and not (phrase == "turn" and len(rest) > 1)):
            if clause.verb in ("become", "turn") or phrase in ("be_down_to", "be_up_to") or clause.has("perfect"):
                return _marked(clause, "changed", without=("passive", "past", "perfect"), verb="be", rest=rest)
            return _marked(clause, without=("passive",), verb="be", rest=rest)
        relation = lexicon.HOLDS.get(phrase)
        if relation and relation.name == "home" and clause.personal and names.is_tool(rest):
            return clause
        if relation and not (rest and rest[0].low in ("to", "off", "out", "up") and relation.one):
            # "Has lived in Oslo since 2020" still does.
            lasting = ("past", "perfect") if relation.timeless else ("perfect",) if clause.has("since") else ()
            return _marked(clause, without=("passive", "ongoing", *lasting), relation=relation, rest=rest)
        relation = (
            lexicon.RELATIONS["employer"] if phrase == "join" and names.is_firm(rest) else lexicon.BEGINS.get(phrase)
        )
        if relation and relation.name == "home" and (names.is_tool(rest) or names.is_tool(clause.former)):
            relation = lexicon.RELATIONS["use"]
        fits = (
            relation
            and (clause.personal or relation.name not in ("home", "use"))
            and not (rest and rest[0].kind in (*CALENDAR, *AMOUNTS, TIME))
        )
        if relation and fits and (_happened(clause) or clause.when):
            ahead = ["future"] * (not clause.has("past", "perfect", "became", "since"))
            marks = ["changed", "began", *ahead, *["replaces"] * (relation.name == "use")]
            # One moves to a team, a plan or an unheard-of tool as well as to a town.
            if relation.name == "home" and phrase in _ANY_MOVE and not any(map(names.is_place, (rest, clause.former))):
                marks.append("unplaced")
            return _marked(
                clause, *marks, without=("passive", "past", "perfect", "ongoing"), relation=relation, rest=rest
            )
    return clause


def _change(clause: "Clause") -> "Clause":
    """ "We moved the standup to 10" and "the standup went to 10" say that the standup is now at 10."""
    rest, verb = clause.rest, clause.verb
    if clause.relation or not _alters(clause) or clause.has("negated"):
        return clause
    goal = _place_of(rest, *_GOALS, "until", "through")
    if goal is None and (
        verb in ("go", "reach") or (clause.has("passive") and (verb == "make" or verb.startswith("re")))
    ):
        # "Was renamed Heron", "has been made manager", "has gone vegan".
        goal = -1 if rest and rest[0].low not in lexicon.PREPOSITIONS - {"as", "for", "under", "with", "in"} else None
    if goal is None and verb in ("paint", "repaint", "dye") and rest and lexicon.KINDS.get(rest[-1].term) == "color":
        rest, goal = (*rest[:-1], replace(rest[-1], low="to"), rest[-1]), len(rest) - 1
    if goal is None:
        return clause
    moved = tuple(word for word in rest[: max(goal, 0)] if word.low not in _PARTICLES)
    if verb in _WEAKLY_CHANGING and goal >= 0 and not clause.former:
        directed = len(moved) < goal or rest[goal].low == "up_to"
        if not (directed or (not clause.personal and not moved and any(word.kind in AMOUNTS for word in rest))):
            return clause
    if verb in _WEAKLY_CHANGING and goal < 0 and not (clause.has("perfect") or verb == "make"):
        return clause
    subject, agent = clause.subject, tuple[Word, ...]()
    if any(word.tells for word in moved) and moved[0].low not in lexicon.PREPOSITIONS:
        subject, agent = _owned(moved, clause.subject), clause.subject
    marks = ("passive", "past", "perfect", "ongoing", "future")
    return _marked(
        clause, "changed", "became", without=marks, subject=subject, agent=agent, verb="be", rest=rest[goal + 1 :]
    )


def _owned(thing: tuple[Word, ...], doer: tuple[Word, ...]) -> tuple[Word, ...]:
    if thing[0].low in ("me", "us"):
        return (replace(thing[0], low=(low := "i" if thing[0].low == "me" else "we"), term=low),)
    return (*doer, replace(thing[0], low="'s"), *thing[1:]) if thing[0].low in ("his", "her", "their") else thing


def _ending(clause: "Clause") -> "Clause":
    """ "Sold the bike", "gave the bike away" and "the trial was cancelled" end what they name."""
    if clause.relation or clause.has("negated", "rule"):
        return clause
    rest, passive = clause.rest, clause.has("passive")
    if not (_happened(clause) or passive or clause.verb == "be"):
        return clause
    for phrase, count in _phrases(clause):
        plain = phrase.removeprefix("get_" if clause.has("became") else "be_") if passive else phrase
        # "Is closed" and "is off" are states, with opposites of their own.
        if plain in lexicon.ENDING and (
            _happened(clause) or plain not in ("close", "be_off", "archive", "leave", "retire", "divorce")
        ):
            return _marked(clause, "ends", verb=plain, rest=rest[count:])
    for position, word in enumerate(rest[1:7], 1) if clause.verb != "be" else ():
        done = lexicon.base_of(rest[position - 1].low) if clause.verb == "have" else clause.verb
        if f"{done}_{word.low}" in lexicon.ENDING and word.low not in ("from", "for", "as"):
            return _marked(clause, "ends", verb=f"{done}_{word.low}", rest=rest[: position - (clause.verb == "have")])
    # "Had her braces removed".
    undone, forms = lexicon.VERBS.get(rest[-1].low if len(rest) > 1 else "", ("", frozenset()))
    if clause.verb in ("have", "get") and undone in lexicon.ENDING and "participle" in forms:
        return _marked(clause, "ends", verb=undone, rest=rest[:-1])
    return clause


def _attribute(clause: "Clause") -> "Clause":
    """ "Ana's employer is Corvo" and "the employer of Ana is Corvo" are about Ana."""
    subject, head = clause.subject, clause.head
    relation = head and clause.verb == "be" and not clause.relation and lexicon.NOUNS.get(head.term)
    if not relation or not head:
        return clause
    position = subject.index(head)
    before, after = (
        tuple(word for word in subject[:position] if word.low not in ("new", "current")),
        subject[position + 1 :],
    )
    owned = bool(before) and before[-1].low in ("'s", *lexicon.POSSESSIVES)
    if owned and not after:
        owner = (
            before[:-1]
            if before[-1].low == "'s"
            else (Word("i", "i", head.start, head.start),)
            if before[-1].low == "my"
            else ()
        )
    else:
        owner = after[1:] if after and after[0].low in ("of", "for") and not any(word.tells for word in before) else ()
    # "My manager is tall" and "my car is red" say something else.
    fits = (
        any(word.kind not in ("", NAME) for word in clause.told)
        if not relation.named and relation.name in ("price", "weight", "salary", "due")
        else (
            bool(clause.rest)
            and all(word.kind == NAME for word in clause.told)
            and clause.rest[0].low not in lexicon.PREPOSITIONS
            and not (head.term in lexicon.PEOPLE and names.is_shouted(clause.told))
        )
        or relation.name == "job"
    )
    changed = ["changed"] * any(word.low == "new" for word in subject)
    return _marked(clause, *changed, subject=owner, relation=relation) if owner and fits else clause


def _occupation(clause: "Clause") -> "Clause":
    """ "Is a nurse" is "works as a nurse"."""
    title = [word for word in takewhile(lambda word: word.low not in lexicon.PREPOSITIONS, clause.rest) if word.tells]
    if (
        clause.verb != "be"
        or clause.relation
        or not clause.personal
        or not title
        or clause.rest[0].low not in ("a", "an")
    ):
        return clause
    is_job = title[-1].term in lexicon.OCCUPATIONS and not clause.says(
        "and", "good", "bad", "great", "terrible", "keen", "amateur"
    )
    return replace(clause, relation=lexicon.RELATIONS["job"]) if is_job else clause
