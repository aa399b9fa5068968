"""Ending, superseding and correcting reach all of the item that is named, and nothing else."""

import pytest

from kg.errors import Clash
from tests.support import claim


def periods(space, **filters):
    return [(item["text"], item["period"]) for item in space.get_timeline(**filters)["items"]]


@pytest.mark.parametrize("start", ["2010", "2022"])
def test_a_later_return_of_the_value_is_left_alone(space, start):
    said = [claim("M", "member_of", "Club", *bounds) for bounds in (["2010"], ["2020"])]
    early = space.say(*said, claim("M", "member_of", "Club", None, "2012", mode="end"))["ids"][0]
    space.end(ids=[early])
    space.say(claim("M", "member_of", "Guild", start, supersedes=early))
    assert periods(space, object="Club")[-1] == ("M member of Club", "since 2020")


def test_a_restated_version_does_not_come_back(space):
    [version] = space.add_memories(
        memories=[{"text": "Old.", "topic": "t", "valid_from": y} for y in ("2020", "2023")]
    )["opened"]
    space.end(ids=[version["id"]], valid_to="2022")
    assert periods(space, topic="t") == [("Old.", "2020 to 2022")]


def test_a_back_dated_successor_can_be_ended(space):
    old = space.remember("Old.", topic="t", valid_from="2022")
    space.end(ids=space.remember("New.", topic="t", valid_from="2020", supersedes=old["ids"])["ids"], valid_to="2021")
    assert periods(space, topic="t") == [("New.", "2020 to 2021")]


def test_a_corrected_claim_points_to_its_successor_until_that_is_retracted(space):
    [wrong] = space.remember("Budget is 5.", valid_from="2020", entities=["Heron"])["ids"]
    right = space.correct(id=wrong, text="Budget is 6.")["ids"][0]
    assert [item["text"] for item in space.find_memories(entity="Heron")["items"]] == ["Budget is 6."]
    with pytest.raises(Clash, match=right):
        space.end(ids=[wrong])
    space.retract(ids=[right])
    assert periods(space, type="memory") == [("Budget is 5.", "since 2020")]


def test_a_claim_is_corrected_as_it_was_said(space):
    space.correct(id=space.say(claim("Acme", "employs", "Mira", "2020"))["ids"][0], object="Bo")
    assert periods(space) == [("Bo works at Acme", "since 2020")]


def test_a_new_kind_does_not_bring_an_ended_memory_back(space):
    ids = space.remember("Old.", topic="t", valid_from="2020")["ids"]
    space.add_memories(memories=[{"topic": "t", "mode": "end", "valid_to": "2021"}])
    space.amend(ids=ids, kind="decision")
    assert periods(space, topic="t", kind="decision") == [("Old.", "2020 to 2021")]
