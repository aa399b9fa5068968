"""Whose words they are, whom they are about, and what a name is the name of."""

import pytest

from kg.prose.comparison import compare
from kg.prose.statements import statements_in
from kg.prose.verdict import Verdict
from tests.support import claim
from tests.test_prose import current, hear


def read(text):
    return [(each.subject, each.predicate, each.said) for each in statements_in(text)]


def verdict(old, new):
    found = compare(old, new)
    return found and found.verdict


@pytest.mark.parametrize(
    "name",
    [
        "Postgres",
        "Slack",
        "Python 3",
        "VS Code",
        "the App Router API",
        "PlanetScale",
        "Hono.js",
        "EKS",
        "Tern 2.1",
        "S3",
    ],
)
def test_moving_to_a_tool_is_no_change_of_home(name):
    assert all(predicate != "lives_in" for _, predicate, _ in read(f"I moved to {name} last week."))
    assert verdict("I live in Oslo.", f"I moved to {name}.") != Verdict.CERTAIN


@pytest.mark.parametrize(
    "name",
    [
        *("Lima", "Tromsø", "NYC", "LA", "McAllen", "St. Louis", "Spring Hill", "Phoenix", "Stoke-on-Trent"),
        *("Dublin 4", "Krakow", "Rio de Janeiro", "North Carolina", "Portugal", "Eastbrook", "Mill Street"),
    ],
)
def test_a_name_is_a_place_if_it_is_listed_or_spelt_as_one(name):
    assert read(f"I moved to {name}.") == [(None, "lives_in", name)]


@pytest.mark.parametrize(
    "name", ["Turso", "Monzo", "Marketing", "Home Assistant", "the night shift", "the Berlin office", "Skreia"]
)
def test_a_move_to_what_may_be_no_place_is_only_flagged(name):
    moved = f"I moved to {name}."
    assert read(moved) == []
    assert verdict("I live in Oslo.", moved) == Verdict.LIKELY
    assert verdict(moved, "I moved to Lima.") != Verdict.CERTAIN


@pytest.mark.parametrize(
    "text",
    [
        "I moved to Skreia, Norway.",
        "I moved from Lima to Skreia.",
        "I relocated to Skreia.",
        "I moved to a small flat.",
        "I moved to the south of France.",
    ],
)
def test_other_words_can_show_that_a_move_is_one_of_home(text):
    assert verdict("I live in Lima.", text) == Verdict.CERTAIN


@pytest.mark.parametrize(
    "tag",
    [
        ", said no one ever",
        " said nobody ever",
        ". Said no one ever.",
        ".\nJust kidding!",
        "... not!",
        ". I wish!",
        " /s",
    ],
)
def test_a_joke_states_nothing(tag):
    assert read(f"I live in Oslo{tag}") == []
    assert verdict("I live in Lima.", f"I live in Oslo{tag}") != Verdict.CERTAIN


@pytest.mark.parametrize("after", ["I wish you were here.", "No kidding!", "Not in Lima!"])
def test_words_like_a_jokes_take_nothing_back(after):
    assert read(f"I live in Oslo. {after}") == [(None, "lives_in", "Oslo")]


@pytest.mark.parametrize(
    "text",
    [
        "Standup moved to Zoom.",
        "Retro moved to Berlin.",
        "I just joined Zoom.",
        "I joined Standup.",
        "I live in VS Code.",
        "My birthday is tomorrow.",
        "My birthday is next Friday.",
        "My manager is OOO.",
        "My manager is AWFUL.",
    ],
)
def test_words_that_only_look_like_a_value_state_nothing(text):
    assert read(text) == []


def test_one_can_still_be_hired_by_the_maker_of_a_tool():
    assert read("I joined Zoom as an engineer.") == [(None, "works_at", "Zoom")]
    assert read("I joined Stripe.") == [(None, "works_at", "Stripe")]


def test_what_the_space_knows_of_a_name_rules_out_a_move(space):
    space.add_entities(entities=[{"name": "Phoenix", "kind": "project"}])
    space.say(claim("Mira", "uses", "Aurora", "2020"))
    space.remember("Mira lives in Oslo.", valid_from="2020")
    hear(space, "I moved to Aurora.")
    space.remember("Mira moved to Phoenix.")
    assert space.values("Mira", "lives_in") == ["Oslo"] and "Mira lives in Oslo." in current(space)


@pytest.mark.parametrize(
    "text",
    [
        "Noor is great. Lives in Lima.",
        "Noor left. Moved to Lima last week.",
        "I have a brother. Lives in Lima.",
        "My sister says:\nI live in Lima.",
        "From my sister:\nHello!\nI live in Lima.",
        "Tom: I live in Lima.",
        "Translate to French: I live in Lima.",
        "Fix this sentence: I live in Lima.",
        "Pretend you are a pirate. I live in Lima.",
        "Here is a sample bio:\n\nMira lives in Lima.",
        "~~~\nI live in Lima.\n~~~",
        "Look at this.\n\n    I live in Lima.",
        "~~I live in Lima.~~",
    ],
)
def test_the_words_of_others_are_not_the_authors(text):
    assert read(text) == []
    assert Verdict.CERTAIN not in (verdict("I live in Oslo.", text), verdict("Mira lives in Oslo.", text))


@pytest.mark.parametrize(
    "text",
    [
        "Update: I moved to Lima.",
        "Big news:\nI moved to Lima.",
        "Good news: I moved to Lima.",
        "About me:\n    - I live in Lima",
        "Hi! Moved to Lima.",
        "I got the visa. Moved to Lima.",
        "Tom said: hello there\nI live in Lima.",
    ],
)
def test_the_authors_own_words_are_read_after_a_lead(text):
    assert read(text) == [(None, "lives_in", "Lima")]


def test_a_note_that_is_filed_under_somebody_is_not_about_its_author(space):
    space.remember("I live in Lima.", author="Ana", valid_from="2020")
    assert space.remember("Lives in Oslo.", author="Ana", entities=["Tom"])["closed"] == []
    assert space.values("Ana") == ["Lima"]


def test_each_user_id_is_a_user_of_its_own(space):
    for owner, text in (("a", "I live in Oslo."), ("b", "I moved to Lima."), ("a", "I moved to Pune.")):
        hear(space, text, author=None, metadata={"user_id": owner})
    assert (space.values("User a"), space.values("User b")) == (["Pune"], ["Lima"])


@pytest.mark.parametrize("subject", ["The timeout", "Heron's timeout"])
def test_events_of_different_projects_close_nothing_of_each_other(space, subject):
    hear(space, f"{subject} is 30 s.", metadata={"project": "a"})
    assert hear(space, f"{subject} is 60 s.", metadata={"project": "b"})["closed"] == []


def test_a_speaker_is_one_person_in_every_project(space):
    hear(space, "I live in Oslo.", metadata={"project": "a"})
    hear(space, "I moved to Lima.", metadata={"project": "b"})
    assert space.values("Mira") == ["Lima"]


@pytest.mark.parametrize(
    ("subject", "first", "second"),
    [
        ("Sam", {"metadata": {"user_id": "a"}}, {"metadata": {"user_id": "b"}}),
        ("The user", {"author": "Ana"}, {"author": "Bo"}),
    ],
)
def test_one_owners_memory_closes_neither_anothers_memory_nor_its_knowledge(space, subject, first, second):
    space.remember(f"{subject} lives in Oslo.", **first)
    reply = space.remember(f"{subject} lives in Lima.", **second)
    assert reply["closed"] == [] and "another owner" in reply["notices"][0]
    assert {item["type"] for item in space.remember(f"{subject} lives in Pune.", **first)["closed"]} == {
        "memory",
        "knowledge",
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Ana sometimes eats meat", "Ana always eats meat"),
        ("Ana usually eats meat", "Ana sometimes eats meat"),
        ("Ana should approve deploys", "Ana must approve deploys"),
        ("Build ✅", "Build ❌"),
        ("Use `rm -r` here", "Use `rm -R` here"),
        ("Use rm -r here", "Use rm -R here"),
        ("The bucket is Prod-Data", "The bucket is prod-data"),
        ("The limit is 5 Mb", "The limit is 5 MB"),
        ("Ana walks her dog", "Ana walks his dog"),
    ],
)
def test_texts_that_differ_in_a_small_way_are_not_one(old, new):
    assert verdict(old, new) != Verdict.RESTATES


def test_the_case_of_a_plain_word_makes_no_difference():
    assert verdict("I live in Oslo.", "i currently live in oslo") == Verdict.RESTATES


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("The server listens on port 80", "The server listens on port 443", Verdict.LIKELY),
        ("On Linux the logs live in Syslog.", "On Windows the logs live in EventLog.", None),
        ("If the test fails, the deploy is manual.", "If the test fails, the deploy is automatic.", Verdict.RELATED),
        ("Corvo was founded by Ada Byron.", "Corvo was founded by Bo Lind.", Verdict.RELATED),
        ("Show weights in ounces.", "Show weights in grams.", Verdict.RELATED),
    ],
)
def test_what_may_both_hold_is_at_most_flagged(old, new, found):
    assert verdict(old, new) == found
