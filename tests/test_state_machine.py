"""Random histories through the operations, on both stores, held to the oracle at every point on both axes."""

import sys
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from kg import pages
from kg.writing import overlaps
from tests import oracle
from tests.generators import EVERY_MODE, MOSTLY_OBSERVATIONS, seeded, timings
from tests.oracle_space import Entry
from tests.support import Space, claim
from tests.twin import Twin, assert_same, version_in, year

NAMES = ["Ann", "Bo", "Cy", "Di"]
# Of cardinality one, many and undeclared; a synonym; and a predicate with its inverse.
PREDICATES = ["lives_in", "knows", "guards", "resides_in", "works_at", "employs"]
TOPICS = ["deploys", "lunch"]
TEXTS = ["Wait.", "Go."]
VALUES = [{"object": name} for name in NAMES * 3] + [{"value": value} for value in (1, 1.0, True, "1")]
INSTANTS = range(-1, 7)
ASSERTING = ("observe", "observe", "correct")

# A history is slow, so there are few. Hypothesis begins with its simplest draws, in which claims hardly meet, so
# it chooses the steps and a seed, and the details are drawn evenly from that seed.
randoms = st.randoms(use_true_random=True)


def timing(random, start, longest, modes=EVERY_MODE):
    if (mode := random.choice(modes)) == "end":
        return {"mode": mode, "end": start}
    return {"mode": mode, "start": start, "end": random.choice([None, start + random.randint(1, longest)])}


def names_no_value(random, when):
    return when["mode"] in ("end", "void") and random.random() < 0.4


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """So that a few claims fill several pages, and make a hub."""
    monkeypatch.setattr(pages, "PAGE_SIZE", 1)
    monkeypatch.setattr(overlaps, "_FEW", 2)


class Histories(RuleBasedStateMachine):
    def __init__(self, engine):
        super().__init__()
        self.twin = Twin(engine)

    @property
    def now(self):
        return self.twin.now

    def standing(self):
        return [(version, grounds.since) for version, grounds in self.now.versions.items()]

    def assertions(self):
        holding = {claim for grounds in self.now.versions.values() for claim in grounds.support}
        corrected = {entry.target for entry in self.now.live if entry.cause == "correction"} - holding
        return [entry for entry in self.now.live if entry.asserts and entry not in corrected] + self.standing()

    def timing(self, modes=EVERY_MODE):
        return timing(self.random, self.random.randint(0, 4), 2, modes)

    def sources(self):
        known = self.now.live + self.standing()
        return self.random.choices(known, k=self.random.choice([0, 0, 1, 2])) if known else []

    def knowledge(self, when):
        choose = self.random.choice
        predicate, subject = choose(self.predicates), choose([*NAMES, NAMES[0]])
        # An inverse must name its value, which is the subject of what it stands for.
        value = {} if predicate != "employs" and names_no_value(self.random, when) else choose(VALUES)
        return Entry("knowledge", subject=subject, predicate=predicate, sources=self.sources(), **value, **when)

    def memory(self, when):
        if when["mode"] == "observe" and self.random.random() < 0.4:
            return Entry("memory", value=self.new_text(), sources=self.sources(), **when)
        text = None if names_no_value(self.random, when) else self.random.choice(TEXTS)
        return Entry("memory", value=text, topic=self.random.choice(TOPICS), sources=self.sources(), **when)

    def new_text(self):
        """The checks tell memories that have no topic apart by their text."""
        self.notes += 1
        return f"Note {self.notes}."

    @initialize(random=randoms)
    def begin(self, random):
        # With few predicates in a history, its claims meet.
        self.random, self.notes, self.predicates = random, 0, [*random.sample(PREDICATES, 2), "guards"]
        self.twin.say(*(self.knowledge(self.timing(["observe"])) for _ in range(random.choice([3, 14, 14]))))
        self.add_memories()
        if len(self.now.periods) > 1 and random.random() < 0.5:
            self.merge()

    @rule()
    def add_knowledge(self):
        self.twin.say(*(self.knowledge(self.timing()) for _ in range(self.random.randint(1, 5))))

    @rule()
    def add_memories(self):
        self.twin.say(*(self.memory(self.timing()) for _ in range(self.random.randint(1, 4))))

    @rule()
    def date_an_entity(self):
        when = self.random.choice([self.timing(), self.timing(), {"end": self.random.choice([None, 3, 5])}])
        self.twin.say(Entry("entity", subject=self.random.choice(NAMES), sources=self.sources(), **when))

    @rule()
    def add_an_event_and_what_it_says(self):
        self.twin.say(event := Entry("event", start=self.random.randint(0, 4)))
        said = self.knowledge({"mode": "observe"})
        said.sources.append(event)
        self.twin.say(said)

    @precondition(assertions)
    @rule()
    def supersede(self):
        old = self.random.choice(self.assertions())
        for _ in range(self.random.randint(1, 2)):
            if old in self.assertions():
                new = self.random.choice([self.memory, self.knowledge])(self.timing(ASSERTING))
                like = self.twin.claims_of(old)[0]
                if new.about == like.about and (like.subject or (like.topic and new.topic)):
                    new.subject, new.predicate, new.topic = like.subject, like.predicate, like.topic
                new.supersedes = old
                self.twin.say(new)

    @precondition(assertions)
    @rule()
    def end(self):
        item = self.random.choice(self.assertions())
        self.twin.end(item, (item if isinstance(item, Entry) else item[0]).start + self.random.randint(1, 2))

    @precondition(standing)
    @rule()
    def correct(self):
        key = self.random.choice(self.standing())
        if key[0].fact.type == "knowledge":
            self.twin.correct(key, **self.random.choice(VALUES))
        else:
            self.twin.correct(key, value=self.random.choice(TEXTS) if key[0].fact.subject else self.new_text())

    @rule()
    def retract(self):
        sources = [source for entry in self.now.live for source in entry.sources]
        items = [*self.twin.ledger, *self.now.history, *sources]
        self.twin.retract(*self.random.choices(items, k=self.random.randint(1, 3)))

    @rule()
    def declare(self):
        self.twin.declare(self.random.choice(self.predicates), self.random.choice(["one", "many"]))

    @precondition(lambda self: len(self.now.periods) > 1)
    @rule()
    def merge(self):
        pairs = [pair for pair in product(self.now.names, repeat=2) if len(set(map(self.now.root, pair))) == 2]
        self.twin.merge(*self.random.choice(pairs))

    @precondition(lambda self: self.now.parents)
    @rule()
    def unmerge(self):
        self.twin.unmerge(self.random.choice(sorted(self.now.parents)))

    @invariant()
    def the_present_is_as_the_oracle_says(self):
        """These replies are kept, and asked for again at the end."""
        twin, seq = self.twin, self.now.seq
        twin.check_history(seq)
        twin.ask("find_conflicts", seq, status="all")
        twin.ask("get_profile", seq, self.random.choice(INSTANTS), entity=self.random.choice(self.now.names))
        self.check_point(seq, self.random.choice(INSTANTS))
        self.check_lineages(seq, 2)

    def check_point(self, seq, t):
        twin, choose, known = self.twin, self.random.choice, self.twin.beliefs[seq].names

        def some(**choices):
            return {name: choose(each) for name, each in choices.items() if choose([True, False, False])}

        def walk():
            predicate = choose([None, None, choose(self.predicates)])
            return {
                "depth": choose([1, 2, 3, 3]),
                "direction": choose(["out", "in", "both", "both"]),
                "predicate": predicate,
            }

        twin.check_knowledge(seq, t)
        if filters := some(subject=known, predicate=PREDICATES, object=known):
            twin.check_knowledge(seq, t, choose([1, 100]), **filters)
        twin.check_memories(seq, t, choose([1, 100]), **some(topic=TOPICS))
        twin.check_entities(seq, t)
        twin.check_neighbourhood(seq, t, choose([1, 2, 100]), entity=choose(known), **walk())
        source, target = self.random.sample([*known, known[0]], 2)
        twin.check_paths(seq, t, choose([1, 100]), source=source, target=target, **walk())
        from_seq, from_t = choose(range(len(twin.beliefs))), choose(INSTANTS)
        since = choose([(from_seq, t), (seq, from_t), (from_seq, from_t)])
        twin.check_diff(*since, seq, t, choose([1, 2, 100]), **some(subject=known, predicate=self.predicates))

    def check_lineages(self, seq, count):
        beliefs = self.twin.beliefs[seq]
        items = [*beliefs.ledger, *beliefs.history]
        for item in self.random.sample(items, min(count, len(items))):
            for direction in ("sources", "derived"):
                self.twin.check_lineage(seq, item, direction, self.random.choice([5, 1000, 1000]))

    def teardown(self):
        if sys.exception():
            return
        while self.now.parents:
            self.unmerge()
        self.twin.check_that_the_past_is_unchanged()
        for seq in range(1, self.now.seq + 1):
            self.twin.check_timeline(seq)
            self.check_lineages(seq, 1)
            for t in INSTANTS:
                self.check_point(seq, t)
        self.check_lineages(self.now.seq, 20)
        assert self.twin.space.verify()["faults"] == []


def test_every_answer_is_the_oracles_and_no_answer_about_the_past_changes(engine):
    run_state_machine_as_test(lambda: Histories(engine), settings=seeded(9, stateful_step_count=12))


@pytest.mark.parametrize("predicate", ["lives_in", "knows", "guards"], ids=["one", "many", "undeclared"])
@seeded(4)
@given(random=randoms)
def test_a_long_slot_recomputed_in_windows_is_the_oracles_after_every_write(engine, predicate, random):
    pages.PAGE_SIZE = random.randint(1, 2)  # `small_limits` puts it back.
    modes, back_dated = random.choice([MOSTLY_OBSERVATIONS, MOSTLY_OBSERVATIONS, EVERY_MODE]), random.uniform(0.1, 0.6)
    twin, latest = Twin(engine), 0
    for _ in range(30):
        entries = []
        for _ in range(random.choice([1, 1, 1, 2, 3])):
            latest += random.choice([0, 1, 1, 2])
            start = random.randint(0, latest) if random.random() < back_dated else latest
            when = timing(random, start, random.choice([2, 2, 8]), modes)
            value = None if names_no_value(random, when) else random.choice("abcd")
            entries.append(Entry("knowledge", subject="Ann", predicate=predicate, value=value, **when))
        twin.say(*entries)
        twin.check_links()
        if random.random() < 0.1:
            twin.retract(random.choice(twin.ledger))
            twin.check_links()
    twin.check_history(twin.now.seq)
    assert twin.space.verify()["faults"] == []


def concluding(twin, random):
    """A history in a few slots, in which most claims rest on others."""
    choose, predicates = random.choice, random.sample(["lives_in", "knows", "guards"], 2)

    def knowledge(modes):
        when = timing(random, random.randint(0, 4), 3, modes)
        asserted = [entry for entry in twin.now.live if entry.asserts]
        sources = random.choices(asserted[-6:], k=choose([0, 1, 1, 1, 2])) if asserted else []
        said = {"subject": choose(NAMES[:2]), "predicate": choose(predicates), "value": choose("aab")}
        return Entry("knowledge", sources=sources, **said, **when)

    twin.say(*(replace(knowledge(["observe"]), subject=name) for name in NAMES[:2]))
    for _ in range(16):
        now, step = twin.now, choose(["say"] * 6 + ["end", "end", "retract", "retract", "correct", "declare", "merge"])
        standing = [(version, grounds.since) for version, grounds in now.versions.items()]
        if step == "end" and standing:
            key = choose(standing)
            twin.end(key, key[0].start + random.randint(1, 3))
        elif step == "correct" and standing:
            twin.correct(choose(standing), value=choose("ab"))
        elif step == "retract" and now.live:
            twin.retract(choose(now.live))
        elif step == "declare":
            twin.declare(choose(predicates), choose(["one", "many"]))
        elif step == "merge" and now.parents:
            twin.unmerge(NAMES[0])
        elif step == "merge":
            twin.merge(*NAMES[:2])
        else:
            twin.say(*(knowledge(MOSTLY_OBSERVATIONS) for _ in range(random.randint(1, 2))))


@seeded(4)
@given(random=randoms)
def test_conclusions_follow_their_premises_through_chains_and_circles(engine, random):
    twin = Twin(engine)
    concluding(twin, random)
    assert twin.space.verify()["faults"] == []


def concluded(twin, predicate, value, start, end=None, *, sources=()):
    entry = Entry("knowledge", "observe", start, end, "Ann", predicate, value=value, sources=list(sources))
    twin.say(entry)
    return entry


def periods(twin, predicate):
    return sorted((each.start, each.end) for each in twin.now.versions if each.fact.predicate == predicate)


def test_a_conclusion_whose_closing_reopens_its_premise_stays_closed(engine):
    twin = Twin(engine)
    home = concluded(twin, "lives_in", "Oslo", 0, 9)
    friend = concluded(twin, "knows", "Bo", 1, sources=[home])
    concluded(twin, "lives_in", "Lima", 3, sources=[friend])
    assert periods(twin, "knows") == [(1, 3)]
    concluded(twin, "lives_in", "Pune", 20)
    assert periods(twin, "knows") == [(1, 3)]


def test_a_derived_void_spares_a_later_period_of_the_same_value(engine):
    twin = Twin(engine)
    home = concluded(twin, "lives_in", "Oslo", 0)
    twin.end(concluded(twin, "knows", "Bo", 2, sources=[home]), 4)
    concluded(twin, "knows", "Bo", 6)
    twin.end(home, 1)
    assert periods(twin, "knows") == [(6, None)]


def test_a_conclusion_returns_with_its_premise_though_another_of_its_value_does_not(engine):
    twin = Twin(engine)
    premises = [concluded(twin, "guards", value, 0) for value in "ab"]
    for premise in premises:
        concluded(twin, "knows", "Bo", 2, sources=[premise])
    for premise in premises:
        twin.end(premise, 1)
    assert periods(twin, "knows") == []
    twin.retract(next(each for each in twin.ledger if each.target is premises[0]))
    assert periods(twin, "knows") == [(2, None)]


def test_a_derived_end_gives_way_to_a_new_claim_though_its_conclusion_is_long_over(engine):
    twin = Twin(engine)
    twin.end(concluded(twin, "knows", "Bo", 0, sources=[concluded(twin, "lives_in", "Oslo", 0, 5)]), 1)
    concluded(twin, "knows", "Bo", 3, 6)
    assert periods(twin, "knows") == [(0, 1), (3, 6)]


def test_repeating_a_conclusion_gives_it_no_new_grounds(engine):
    twin = Twin(engine)
    home = concluded(twin, "lives_in", "Oslo", 0)
    concluded(twin, "knows", "Bo", 2, sources=[concluded(twin, "knows", "Bo", 1, sources=[home])])
    twin.end(home, 5)
    assert periods(twin, "knows") == [(1, 5)]


def test_a_conclusion_follows_its_premise_again_once_the_judgement_that_it_stands_is_retracted(engine):
    twin = Twin(engine)
    concluded(twin, "knows", "Bo", 1, sources=[concluded(twin, "lives_in", "Oslo", 0, 5)])
    twin.retract(twin.ledger[-1])
    assert periods(twin, "knows") == [(1, None)]
    twin.retract(twin.ledger[-1])
    assert periods(twin, "knows") == [(1, 5)]


@st.composite
def tastes(draw):
    """Observations of `likes` and `dislikes` with distinct starts, and ends."""
    said = []
    for start in draw(st.lists(st.integers(0, 9), min_size=2, max_size=7, unique=True)):
        when = draw(timings(st.just(start), 3, ("observe", "observe", "observe", "end")))
        said.append(oracle.Said(len(said), value=draw(st.sampled_from(["likes", "dislikes"])), **when))
    return said


@seeded(25)
@given(said=tastes(), data=st.data())
def test_opposites_give_one_timeline_in_any_order_of_arrival(engine, said, data):
    space, waiting, ids = Space(engine), data.draw(st.permutations(said)), {}

    def check(live):
        expected = []
        for predicate in ("likes", "dislikes"):
            slot = [each for each in live if each.value == predicate]
            opposed = [each.start for each in live if each.value != predicate and each.mode == "observe"]
            slot += [oracle.Said(None, "end", predicate, None, start) for start in opposed]
            expected += [(predicate, each.start, each.end) for each in oracle.stretches(slot)]
        found = map(version_in, space.get_timeline(subject="Ann")["items"])
        assert_same(((each.fact.predicate, each.start, each.end) for each in found), expected)

    while waiting:
        count = data.draw(st.integers(1, 2))
        sent, waiting = waiting[:count], waiting[count:]
        claims = [claim("Ann", each.value, "Tea", year(each.start), year(each.end), mode=each.mode) for each in sent]
        ids |= zip(sent, space.say(*claims)["ids"], strict=True)
        check(ids)
    space.retract(ids=[ids.pop(data.draw(st.sampled_from(said)))])
    check(ids)
    assert space.find_conflicts()["items"] == []


@seeded(25)
@given(
    said=st.lists(
        st.tuples(st.sampled_from(["likes", "dislikes"]), timings(st.integers(0, 4), 3)), min_size=3, max_size=7
    )
)
def test_opposites_do_not_hold_at_once_and_a_correction_holds_all_through_its_period(engine, said):
    # What resumes after a correction may stand beside its opposite: see docs/time-rules.md.
    space, sure_until = Space(engine), 9
    for predicate, when in said:
        if when["mode"] == "correct":
            sure_until = min(sure_until, when["end"] or sure_until)
        space.say(claim("Ann", predicate, "Tea", year(when["start"]), year(when["end"]), mode=when["mode"]))
        versions = [version_in(item) for item in space.get_timeline(subject="Ann")["items"]]
        for t in range(9):
            held = [each.fact.predicate for each in versions if oracle.contains(each, t)]
            assert len(held) <= 1 or t >= sure_until
            if when["mode"] == "correct" and oracle.contains(oracle.Said(None, value=None, **when), t):
                assert held == [predicate]


def test_a_retracted_claim_no_longer_supports_its_entity(space):
    dated = space.add_entities(entities=[{"name": "Corvo", "valid_from": "2015"}] * 2)
    space.retract(ids=dated["ids"][1:])

    def supporters(**times):
        return [edge["to"] for edge in space.get_lineage(id=dated["entities"][0]["id"], **times)["edges"]]

    assert supporters() == dated["ids"][:1]
    assert supporters(known_at=dated["change"]["recorded_at"]) == dated["ids"]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (["likes 2", "dislikes 2", "likes 1"], [("likes", 1, 2), ("dislikes", 2, None)]),
        (["likes 4", "dislikes 3 correct"], [("dislikes", 3, None)]),
        (["likes 1", "dislikes 3 correct", "likes 0"], [("likes", 0, 3), ("dislikes", 3, None)]),
    ],
    ids=["late news before a tie", "a correction over a later start", "late news before a correction"],
)
def test_an_opposite_closes_by_the_dates(space, said, expected):
    for predicate, start, *mode in map(str.split, said):
        space.say(claim("Ann", predicate, "Tea", year(int(start)), mode=mode[0] if mode else "observe"))
    found = map(version_in, space.get_timeline(subject="Ann")["items"])
    assert [(each.fact.predicate, each.start, each.end) for each in found] == expected
