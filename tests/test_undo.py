"""Any change, and any run of the curator, can be undone; and neither changes the past."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.errors import Clash, Invalid
from tests.generators import seeded
from tests.support import Space, answers, claim

NAMES = ["Ann Lee", "A. Lee", "Bo"]
NOTES = [
    "The limit is {}.",
    "Gate {} sticks. Oil it.",
    "FYI: gate {} sticks - oil it",
    "Bo oils gate {} for Zed.",
    "Bo lives in Town{}.",
]


def write_something(space, random):
    choose, year = random.choice, str(random.randint(2018, 2024))
    items = [each["id"] for kind in ("knowledge", "memory") for each in space.get_timeline(type=kind)["items"]]
    held, conflicts = ([each["id"] for each in listed()["items"]] for listed in (space.find_held, space.find_conflicts))
    note = {
        "text": choose(NOTES).format(choose("12")),
        "valid_from": year,
        "sources": random.sample(items, bool(items) * choose([0, 0, 1])),
    }
    said = claim(
        choose(NAMES),
        choose(["lives_in", "guards", "likes", "dislikes"]),
        choose(["Zed", "Oslo"]),
        year,
        mode=choose(["observe"] * 4 + ["correct", "void"]),
    )
    writes = [
        *[lambda: space.add_memories(memories=[note], interpret=choose([True, False]))] * 5,
        *[lambda: space.say(said)] * 3,
        lambda: space.add_memories(memories=[note | {"supersedes": choose(items)}]),
        lambda: space.add_events(
            events=[{"text": "Bo lives in Pune.", "role": choose(["user", "web"]), "occurred_at": year}]
        ),
        lambda: space.add_entities(entities=[{"name": choose(NAMES), "valid_from": "2001"}]),
        lambda: space.declare_predicate(name=choose(["guards", "lives_in"]), cardinality=choose(["one", "many"])),
        lambda: space.merge(entity="Bo", into=choose(NAMES[:2])),
        lambda: space.unmerge(entity="Bo"),
        lambda: space.retract(ids=[choose(items + [each["id"] for each in space.find_events()["items"]])]),
        lambda: space.reject(ids=[choose(items + held)], reason="No"),
        lambda: space.approve(ids=[choose(held)], reason="Yes"),
        lambda: space.end(ids=[choose(items)], valid_to="2025"),
        lambda: space.amend(ids=[choose(items)], tags=[year]),
        lambda: space.resolve(ids=[choose(conflicts)], keep=choose(["newer", "older", "both"])),
    ]
    with suppress(Invalid, Clash, IndexError):
        return choose(writes)()["change"]
    return None


def history(engine, random, length):
    space = Space(engine)
    space.add_entities(entities=[{"name": each} for each in NAMES])
    for _ in range(length):
        write_something(space, random)
    return space


@seeded(6)
@given(random=st.randoms(use_true_random=True))
def test_a_run_and_its_undo_restore_every_answer_and_change_no_earlier_one(engine, random):
    space = history(engine, random, 25)
    moments = [change["recorded_at"] for change in space.find_changes()["items"]][::-5]
    before, past = answers(space), [answers(space, known_at=each) for each in moments]
    run = space.curate()
    assert run["state"] == "done"
    assert [answers(space, known_at=each) for each in moments] == past
    if run["actions"]:
        space.undo(run=run["id"])
    assert (answers(space), [answers(space, known_at=each) for each in moments]) == (before, past)
    assert space.verify()["faults"] == []


@seeded(4)
@given(random=st.randoms(use_true_random=True))
def test_undoing_any_change_restores_what_stood_and_undoing_that_restores_the_change(engine, random):
    space = history(engine, random, 8)
    for _ in range(12):
        before = answers(space)
        if (change := write_something(space, random)) and (after := answers(space)) != before:
            undone = space.undo(change=change["seq"])["change"]
            assert answers(space) == before
            space.undo(change=undone["seq"])
            assert (
                answers(space),
                answers(space, known_at=change["recorded_at"]),
                answers(space, known_at=undone["recorded_at"]),
            ) == (after, after, before)
    assert space.verify()["faults"] == []


def test_an_undo_names_the_later_changes_that_built_on_it_and_cannot_be_repeated(space):
    first = space.remember("The roof leaks.")
    space.remember("Unrelated.")
    space.remember("Buy a bucket.", sources=first["ids"])
    assert space.undo(change=1, dry_run=True)["dependents"] == space.undo(change=1)["dependents"] == [3]
    assert [each["text"] for each in space.find_memories()["items"]] == ["Unrelated."]
    space.erase(ids=first["ids"], dry_run=False)
    for seq in (1, 5):
        with pytest.raises(Clash):
            space.undo(change=seq)


def test_a_retracted_event_returns_as_a_copy_with_what_it_stated_and_is_erased_with_it(space):
    told = space.add_events(events=[{"text": "I live in Oslo.", "author": "Mira"}])
    before = answers(space)
    [copy] = space.undo(change=space.retract(ids=told["ids"])["change"]["seq"])["ids"]
    assert (answers(space), space.verify()["faults"]) == (before, [])
    assert space.retract(ids=[copy])["closed"]
    assert told["ids"][0] in space.erase(ids=[copy], dry_run=False)["ids"]
