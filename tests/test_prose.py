"""Prose with no language model: what is read from it, and what it closes."""

from collections import Counter
from pathlib import Path

import pytest

from kg.errors import Invalid
from kg.prose.comparison import compare
from kg.prose.statements import statements_in
from kg.prose.verdict import Verdict
from tests.support import claim

PAIRS = Path(__file__).parent.parent / "benchmarks" / "data" / "pairs.tsv"


def current(space, **times):
    return sorted(item["text"] for item in space.find_memories(**times)["items"])


def hear(space, text, occurred_at=None, **event):
    return space.add_events(events=[{"text": text, "author": "Mira", "occurred_at": occurred_at, **event}])


def test_the_labelled_pairs_meet_their_targets():
    counts = Counter()
    for label, old, new in (line.split("\t") for line in PAIRS.read_text("utf-8").splitlines()):
        found = compare(old, new)
        verdict = found.verdict if found else None
        counts.update([label, (label, verdict)])
        assert (label, verdict) not in (("compatible", Verdict.CERTAIN), ("change", Verdict.RESTATES)), (old, new)
    flagged = {
        label: counts[label, Verdict.LIKELY] + counts[label, Verdict.RELATED] for label in ("change", "compatible")
    }
    assert counts["change", Verdict.CERTAIN] >= 0.7 * counts["change"] > 200
    assert counts["change", Verdict.CERTAIN] + flagged["change"] >= 0.95 * counts["change"]
    assert flagged["compatible"] <= 0.1 * counts["compatible"]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("I moved to Lima.", [(None, "lives_in", "Lima", "holds")]),
        ("Hi! Noor Haddad works at Corvo as a designer.", [("Noor Haddad", "works_at", "Corvo", "holds")]),
        (
            "I live in São Paulo and I’m a nurse",
            [(None, "lives_in", "São Paulo", "holds"), (None, "job_title", "nurse", "holds")],
        ),
        ("I can't stand rowing", [(None, "dislikes", "rowing", "holds")]),
        ("The user no longer works for Corvo.", [("User", "works_at", "Corvo", "ended")]),
        ("Heron's timeout is 30 s.", [("Heron", "timeout", "30 s", "holds")]),
        ("Ada is the CEO of Corvo.", [("Corvo", "ceo", "Ada", "holds")]),
        ("My manager is Bo.", [(None, "reports_to", "Bo", "holds")]),
        ("Corvo acquired Tern.", [("Corvo", "acquired", "Tern", "holds")]),
        ("Heron is blocked by Loom.", [("Heron", "is_blocked_by", "Loom", "holds")]),
        ("The rate limit is 100.", [("rate limit", "current_value", "100", "holds")]),
    ],
)
def test_a_plain_statement_is_read_with_its_quote(text, read):
    found = statements_in(text)
    assert [(each.subject, each.predicate, each.said, each.change) for each in found] == read
    assert all(each.said in each.quote and each.quote in text for each in found)


@pytest.mark.parametrize(
    "text",
    [
        "Does Noor work at Corvo?",
        "Noor works at Corvo?",
        "does noor work at Corvo",
        "I wish I lived in Lima.",
        "I want to move to Lima.",
        "I'd love to live in Lima.",
        "I might move to Lima.",
        "I will move to Lima.",
        "If I moved to Lima, I would be happy.",
        "I live in Lima if the visa comes.",
        "When I move to Lima, I work at Corvo.",
        "Bo says Noor works at Corvo.",
        "Noor works at Corvo, Bo said.",
        "According to Bo, Noor works at Corvo.",
        'Bo wrote: "I moved to Lima."',
        'Translate this: "I live in Oslo. I work at Corvo. I like tea."',
        "I think Noor works at Corvo.",
        "It is not true that Noor works at Corvo.",
        "I lived in Oslo as a child.",
        "My sister lives in Oslo.",
        "She works at Corvo.",
        "Noor works at Corvo on Fridays.",
        "I love that idea!",
        "> I moved to Lima.",
        "```\nI moved to Lima.\n```",
    ],
)
def test_questions_wishes_conditions_and_reported_speech_state_nothing(text):
    assert statements_in(text) == []


def test_a_certain_change_closes_the_old_period_and_retracting_it_reopens_that(space):
    first = space.remember("The rate limit is 100.", valid_from="2020")
    second = space.remember("The rate limit is 500.", valid_from="2024")
    assert [(item["type"], item["period"]) for item in second["closed"] if item["type"] == "memory"] == [
        ("memory", "2020 to 2024")
    ]
    assert second["conflicts"] == []
    assert current(space) == ["The rate limit is 500."]
    assert (
        current(space, valid_at="2023")
        == current(space, known_at=first["change"]["recorded_at"])
        == ["The rate limit is 100."]
    )
    closed = next(item for item in second["closed"] if item["type"] == "memory")
    assert second["ids"][0] in [node["id"] for node in space.get_lineage(id=closed["id"])["nodes"]]
    space.retract(ids=second["ids"])
    assert (current(space), space.values("rate limit")) == (["The rate limit is 100."], [100])


def test_memories_close_by_their_dates_and_not_by_arrival(space):
    written = {
        year: space.remember(f"The standup is at {hour}.", valid_from=year)
        for year, hour in (("2024", 11), ("2020", 9), ("2022", 10))
    }
    assert [current(space, valid_at=year) for year in ("2021", "2023", "2025")] == [
        [f"The standup is at {hour}."] for hour in (9, 10, 11)
    ]
    space.retract(ids=written["2022"]["ids"])
    assert [current(space, valid_at=year) for year in ("2023", "2025")] == [
        [f"The standup is at {hour}."] for hour in (9, 11)
    ]


def test_in_one_request_the_later_sentence_wins_and_a_value_can_return(space):
    space.add_memories(memories=[{"text": f"Mira lives in {city}."} for city in ("Oslo", "Lima")])
    assert (current(space), space.values("Mira"), space.find_conflicts()["items"]) == (
        ["Mira lives in Lima."],
        ["Lima"],
        [],
    )
    for city in ("Oslo", "Lima") * 10:
        space.remember(f"Mira lives in {city}.")
        assert (current(space), space.values("Mira")) == ([f"Mira lives in {city}."], [city])


def test_a_restatement_adds_support_and_no_version(space):
    first = space.remember("The Node service runs now.")
    again = space.remember("the Node service runs")
    assert (again["opened"], again["closed"], again["conflicts"]) == ([], [], [])
    assert {edge["to"] for edge in space.get_lineage(id=first["opened"][0]["id"])["edges"]} == {
        *first["ids"],
        *again["ids"],
    }
    space.retract(ids=first["ids"])
    assert current(space) == ["the Node service runs"]
    space.remember("The Node service no longer runs.")
    assert current(space) == ["The Node service no longer runs."]


@pytest.mark.parametrize(("keep", "left"), [("newer", ["shed"]), ("older", ["drawer"]), ("both", ["drawer", "shed"])])
def test_a_likely_change_is_contested_until_one_call_settles_it(space, keep, left):
    space.remember("The spare key is in the drawer.", valid_from="2020")
    reply = space.remember("The spare key is in the shed.", valid_from="2024")
    [conflict] = reply["conflicts"]
    assert (conflict["kind"], reply["closed"]) == ("rival_memories", []) and conflict["id"] in conflict["settle"]
    assert [item["contested"] for item in space.find_memories()["items"]] == [True, True]
    assert "shed" in space.recall(query="spare key drawer")["items"][0]["text"]
    space.resolve(ids=[conflict["id"]], keep=keep)
    assert [(item["text"].split()[-1][:-1], item["contested"]) for item in space.find_memories()["items"]] == [
        (each, False) for each in left
    ]
    assert space.find_conflicts()["items"] == []
    assert space.find_conflicts(known_at=reply["change"]["recorded_at"])["items"] == [conflict]
    with pytest.raises(Invalid, match="open conflict"):
        space.resolve(ids=[conflict["id"]], keep=keep)


def test_one_call_settles_the_other_kinds_of_conflict(space):
    [rival] = space.say(claim("Mira", "lives_in", "Oslo", "2020"), claim("Mira", "lives_in", "Lima", "2020"))[
        "conflicts"
    ]
    [undeclared] = space.say(claim("Bo", "guards", "Gate", "2020"), claim("Bo", "guards", "Dock", "2024"))["conflicts"]
    with pytest.raises(Invalid, match="cannot both hold"):
        space.resolve(ids=[rival["id"]], keep="both")
    space.resolve(ids=[rival["id"]], keep="older")
    space.resolve(ids=[undeclared["id"]], keep="newer")
    assert (space.values("Mira"), space.values("Bo"), space.find_conflicts()["items"]) == (["Oslo"], ["Dock"], [])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"topic": "api"}, {"topic": "database"}),
        ({"entities": ["Heron"]}, {"entities": ["Tern"]}),
        ({"metadata": {"user_id": 1}}, {"metadata": {"user_id": 2}}),
        ({"author": "Ada", "text": "I live in Oslo."}, {"author": "Bo", "text": "I live in Lima."}),
        ({"text": "The timeout is 30 s, and Ada owns the pager."}, {}),
        ({}, {"confidence": 0.3}),
        ({}, {"source_class": "web"}),
        ({"text": "Mira lives in Oslo."}, {"text": "Mira lives in Norway."}),
        ({"text": "Note 1."}, {"text": "Note 2."}),
    ],
)
def test_nothing_closes_on_a_guess(space, first, second):
    space.add_memories(memories=[{"text": "The timeout is 30 s.", "valid_from": "2020"} | first])
    reply = space.add_memories(memories=[{"text": "The timeout is 60 s.", "valid_from": "2024"} | second])
    assert len(current(space)) == 2
    assert reply["closed"] == [] or "pager" in first.get("text", "")


def test_with_interpret_off_text_is_only_stored(space):
    space.add_memories(memories=[{"text": f"Mira lives in {city}."} for city in ("Oslo", "Lima")], interpret=False)
    space.add_events(events=[{"text": "Mira lives in Pune."}], interpret=False)
    assert (len(current(space)), space.find_knowledge()["items"]) == (2, [])


def test_prose_and_knowledge_close_each_other(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"))
    assert [item["period"] for item in hear(space, "I moved to Lima in 2022!", "2023-05-01")["closed"]] == [
        "2020 to 2022"
    ]
    space.remember("Mira lives in Pune.", valid_from="2024")
    assert space.values("Mira") == ["Pune"]
    move = space.say(claim("Mira", "lives_in", "Turin", "2025"))
    assert {item["text"] for item in move["closed"]} == {"Mira lives in Pune", "Mira lives in Pune."}
    assert (current(space), current(space, valid_at="2024-06")) == ([], ["Mira lives in Pune."])
    space.retract(ids=move["ids"])
    assert (current(space), space.values("Mira")) == (["Mira lives in Pune."], ["Pune"])


def test_an_event_closes_its_opposite_and_leaves_what_is_compatible(space):
    hear(space, "I enjoy rowing.", "2020")
    [closed] = hear(space, "I can't stand rowing.", "2024")["closed"]
    assert "I can't stand rowing" in [node.get("quote") for node in space.get_lineage(id=closed["id"])["nodes"]]
    hear(space, "Ines works at Corvo.")
    assert hear(space, "Ines runs Corvo's book club.")["closed"] == []
    assert [item["text"] for item in hear(space, "Ines left Corvo.")["closed"]] == ["Ines works at Corvo"]
    assert hear(space, "Ines left Tern.")["opened"] == space.find_entities(name="Tern")["items"] == []


def test_dates_in_prose_go_by_the_speakers_clock(space):
    hear(space, "I live in Oslo.", "2025-03-01T09:00+09:00")
    hear(space, "I moved to Lima today.", "2025-03-02T00:30+09:00")
    hear(space, "I start at Corvo on 1 September.", "2025-05-01")
    facts = {item["object"]: item["valid_from"] for item in space.find_knowledge()["items"]}
    assert facts == {"Lima": "2025-03-01T15:00:00Z", "Corvo": "2025-09-01T00:00:00Z"}


def test_news_of_yesterday_beats_what_was_said_this_morning_but_old_stories_do_not(space):
    hear(space, "I live in Oslo.", "2025-03-02T09:00")
    hear(space, "I moved to Lima yesterday.", "2025-03-02T10:00")
    hear(space, "I moved to Pune in 2010.", "2025-03-02T11:00")
    assert [space.values("Mira", valid_at=time) for time in ("2011", "2026")] == [["Pune"], ["Lima"]]


def test_a_future_change_closes_the_old_memory_only_when_it_comes(space):
    space.remember("Mira lives in Oslo.", valid_from="2020")
    space.remember("Mira is moving to Lima on 1 September.", valid_from="2025-05-01")
    assert [space.values("Mira", valid_at=time) for time in ("2025-08", "2025-09")] == [["Oslo"], ["Lima"]]
    assert [len(current(space, valid_at=time)) for time in ("2025-08", "2025-09")] == [2, 1]


def test_one_value_in_other_words_closes_nothing(space):
    hear(space, "Heron's timeout is 60 s.", "2020")
    assert hear(space, "Heron's timeout is 1 minute.", "2024")["opened"] == []


def test_a_name_that_fits_several_costs_only_that_statement(space):
    space.add_entities(entities=[{"name": "Ada", "key": key} for key in ("a", "b")])
    reply = hear(space, "Ada lives in Oslo. Bo lives in Lima.")
    assert ([item["text"] for item in reply["opened"]], len(reply["notices"])) == (["Bo lives in Lima"], 1)


def test_taking_back_an_automatic_closure_reopens_in_one_step(space):
    space.remember("Mira lives in Oslo.", valid_from="2020")
    closed = next(
        item for item in space.remember("Mira lives in Lima.", valid_from="2024")["closed"] if item["type"] == "memory"
    )
    [closer] = [
        edge["to"] for edge in space.get_lineage(id=closed["id"], depth=1)["edges"] if edge["type"] == "CLOSED_BY"
    ]
    space.retract(ids=[closer])
    assert len(current(space)) == 2


def test_the_memory_to_close_is_found_among_many_like_it(space):
    space.remember("I live in Oslo.", valid_from="2020")
    fillers = [{"text": f"I visited Lima with friend{n}, and I liked it.", "valid_from": "2021"} for n in range(400)]
    space.add_memories(
        memories=fillers + [{"text": f"Person{n} lives in Lima.", "valid_from": "2021"} for n in range(100)]
    )
    assert [item["text"] for item in space.remember("I moved to Lima.", valid_from="2024")["closed"]] == [
        "I live in Oslo."
    ]
