"""What was concluded from a fact follows that fact."""

from tests.support import claim


def periods(space, predicate):
    return [item["period"][:18] for item in space.get_timeline(predicate=predicate)["items"]]


def test_a_conclusion_ends_with_its_premise_down_a_chain_and_comes_back_with_it(space):
    source = space.say(claim("Mira", "lives_in", "Oslo", "2020"))["ids"]
    for step in range(5):
        source = space.say(claim("Mira", f"step_{step}", value=True, valid_from="2021", sources=source))["ids"]
    move = space.say(claim("Mira", "lives_in", "Lima", "2024"))
    assert (len(move["closed"]), periods(space, "step_4")) == (6, ["2021 to 2024-01-01"])
    earlier = space.say(claim("Mira", "lives_in", "Pune", "2022"))
    assert periods(space, "step_4") == ["2021 to 2022-01-01"]
    space.retract(ids=move["ids"] + earlier["ids"])
    assert periods(space, "step_4") == ["since 2021"]


def test_an_undated_conclusion_goes_when_its_premise_turns_out_to_have_ended(space):
    home = space.say(claim("Mira", "lives_in", "Oslo", "2020"))["ids"]
    space.say(claim("Mira", "time_zone", value="CET", sources=home))
    space.say(claim("Mira", "lives_in", "Lima", "2024"))
    assert periods(space, "time_zone") == []


def test_a_source_that_was_already_history_ends_nothing(space):
    home = space.say(claim("Mira", "lives_in", "Oslo", "2010", "2015"))["ids"]
    space.say(claim("Mira", "speaks", "Norwegian", "2016", sources=home))
    assert periods(space, "speaks") == ["since 2016"]


def test_a_conclusion_with_other_grounds_goes_on(space):
    home = space.say(claim("Mira", "lives_in", "Oslo", "2020"))["ids"]
    other = space.say(
        claim("Mira", "speaks", "Norwegian", "2020", sources=home), claim("Mira", "speaks", "Norwegian", "2021")
    )["ids"][1]
    space.say(claim("Mira", "lives_in", "Lima", "2024"))
    assert periods(space, "speaks") == ["since 2020"]
    space.retract(ids=[other])
    assert periods(space, "speaks") == ["2020 to 2024-01-01"]


def test_what_rests_on_a_retracted_event_alone_goes_in_the_same_change(space):
    space.add_events(events=[{"id": name, "text": text} for name, text in (("a", "Bo lives in Oslo."), ("b", "Hm."))])
    [fact] = space.find_knowledge()["items"]
    space.say(claim("Bo", "likes", "snow", sources=[fact["id"]]), claim("Bo", "likes", "tea", sources=["a", "b"]))
    assert len(space.retract(ids=["a"])["closed"]) == 2
    assert space.values("Bo") == ["tea"]
