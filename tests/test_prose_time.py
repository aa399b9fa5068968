"""Prose whose dates and arrival disagree."""

import pytest

from tests.support import claim
from tests.test_prose import current, hear


@pytest.mark.parametrize("when", ["last month", "last year", "three years ago", "in 2010"])
def test_dated_news_ends_a_memory_that_gave_no_start(space, when):
    space.remember("Noor lives in Oslo.")
    space.remember(f"Noor moved to Lima {when}.")
    assert (current(space), space.values("Noor")) == ([f"Noor moved to Lima {when}."], ["Lima"])


@pytest.mark.parametrize(
    ("state", "start", "story", "value"),
    [
        ("Noor lives in Oslo.", "2020", "Noor moved to Lima in 2010.", "Oslo"),
        ("Noor moved to Oslo in 2020.", None, "Noor moved to Lima in 2010.", "Oslo"),
        ("Noor works at Corvo.", "2020", "Noor left Corvo in 2010.", "Corvo"),
    ],
)
def test_an_old_story_leaves_what_began_later(space, state, start, story, value):
    space.remember(state, valid_from=start)
    reply = space.remember(story)
    assert (reply["closed"], reply["conflicts"]) == ([], [])
    assert (current(space), space.values("Noor")) == (sorted([state, story]), [value])


@pytest.mark.parametrize("memory_first", [True, False])
def test_a_memory_of_what_is_over_can_be_found(space, memory_first):
    writes = [
        lambda: space.remember("Noor moved to Lima in 2010."),
        lambda: space.say(claim("Noor", "lives_in", "Oslo", "2020")),
    ]
    for write in writes if memory_first else writes[::-1]:
        write()
    assert (current(space), space.values("Noor")) == (["Noor moved to Lima in 2010."], ["Oslo"])
    assert space.recall(query="Lima", types=["memory"])["items"]


def test_a_dated_leaving_ends_a_job_that_gave_no_start(space):
    space.remember("Noor works at Corvo.")
    space.remember("Noor left Corvo in 2010.")
    assert (current(space), space.values("Noor")) == (["Noor left Corvo in 2010."], [])


@pytest.mark.parametrize(("when", "home"), [("last year", "Lima"), ("in 2010", "Oslo")])
def test_in_conversation_only_a_recent_move_is_news(space, when, home):
    hear(space, "I live in Oslo.")
    hear(space, f"I moved to Lima {when}.")
    assert space.values("Mira") == [home]


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    ("usual", "other"), [("Noor lives in Oslo", "Noor lives in Lima"), ("The standup is at 9", "The standup is at 10")]
)
def test_a_late_arrival_between_two_tellings_holds_only_until_the_second(space, usual, other, at_once):
    told = [{"text": text, "valid_from": year} for text, year in ((usual, "2020"), (usual, "2022"), (other, "2021"))]
    for memories in [told] if at_once else [[each] for each in told]:
        written = space.add_memories(memories=memories)
    years = ("2020-06", "2021-06", "2022-06")
    assert [current(space, valid_at=time) for time in years] == [[usual], [other], [usual]]
    space.retract(ids=written["ids"][-1:])
    assert [current(space, valid_at=time) for time in years] == [[usual]] * 3


@pytest.mark.parametrize("last", ["I moved to Oslo in 2020.", "Now I live in Oslo."])
def test_one_text_can_tell_of_a_return(space, last):
    written = hear(space, f"I moved to Oslo in 2010. I moved to Lima in 2015. {last}", "2024")
    assert [space.values("Mira", valid_at=year) for year in ("2011", "2016", "2025")] == [["Oslo"], ["Lima"], ["Oslo"]]
    space.extract(ids=written["ids"], wait=60)
    assert len(space.get_lineage(id=written["ids"][0], direction="derived", depth=1)["nodes"]) == 4


@pytest.mark.parametrize(
    ("text", "sure_by"),
    [
        ("I will move to Lima this year.", "2025"),
        ("I will move to Lima this month.", "2024-04"),
        ("I'm moving to Lima in March.", "2024-04"),
    ],
)
def test_what_is_to_come_never_starts_before_it_is_told(space, text, sure_by):
    hear(space, "I live in Oslo.", "2020")
    hear(space, text, "2024-03-05")
    assert [space.values("Mira", valid_at=time) for time in ("2024-03-06", sure_by)] == [["Oslo"], ["Lima"]]


def test_a_deed_that_is_told_again_later_is_a_new_memory(space):
    for time in ("2024-01-01T09:00", "2024-01-01T10:00", "2024-02-01"):
        space.remember("I paid the rent", valid_from=time)
    assert current(space) == ["I paid the rent"] * 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Noor lives in Oslo.", "Noor lives in Lima."),
        ("Noor works at Corvo.", "Noor left Corvo."),
        ("Noor likes Python.", "Noor hates Python."),
    ],
)
def test_taking_back_a_closure_reopens_the_knowledge_too(space, old, new):
    space.remember(old, valid_from="2020")
    before = [item["text"] for item in space.find_knowledge()["items"]]
    closed = next(item for item in space.remember(new, valid_from="2024")["closed"] if item["type"] == "memory")
    edges = space.get_lineage(id=closed["id"], depth=1)["edges"]
    space.retract(ids=[edge["to"] for edge in edges if edge["type"] == "CLOSED_BY"])
    assert (current(space), [item["text"] for item in space.find_knowledge()["items"]]) == (sorted([old, new]), before)
