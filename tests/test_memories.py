import pytest

from kg.errors import Clash, Invalid
from tests.support import claim


def texts(space, **fields):
    return sorted(item["text"] for item in space.find_memories(**fields)["items"])


def test_a_topic_has_one_current_memory_of_each_kind(space):
    space.remember("Tabs.", topic="Indents", kind="decision", valid_from="2020")
    space.remember("People argue about it.", topic="indents", valid_from="2021")
    reply = space.remember("Spaces.", topic="indents", kind="decision", valid_from="2022")
    assert [item["text"] for item in reply["closed"]] == ["Tabs."]
    assert texts(space) == ["People argue about it.", "Spaces."]
    assert [item["text"] for item in space.get_timeline(topic="indents", kind="decision")["items"]] == [
        "Tabs.",
        "Spaces.",
    ]


def test_superseding_ends_the_old_memory_and_lineage_joins_the_two(space):
    old = space.remember("The timeout is 30 s.", valid_from="2020")
    new = space.remember("The timeout is 60 s.", valid_from="2022", supersedes=old["ids"][0])
    assert (texts(space, valid_at="2021"), texts(space)) == (["The timeout is 30 s."], ["The timeout is 60 s."])
    assert new["ids"][0] in [node["id"] for node in space.get_lineage(id=new["closed"][0]["id"])["nodes"]]
    assert old["ids"][0] in [node["id"] for node in space.get_lineage(id=new["ids"][0])["nodes"]]
    space.retract(ids=new["ids"])
    assert texts(space) == ["The timeout is 30 s."]


@pytest.mark.parametrize("topic", [None, "timeout"])
@pytest.mark.parametrize("start", ["2019", "2020"])
def test_a_successor_that_starts_no_later_takes_the_old_ones_place(space, topic, start):
    old = space.remember("30 s.", valid_from="2020", topic=topic)
    assert space.remember("60 s.", valid_from=start, topic=topic, supersedes=old["ids"])["conflicts"] == []
    assert [(item["text"], item["period"]) for item in space.get_timeline(type="memory")["items"]] == [
        ("60 s.", f"since {start}")
    ]


def test_two_successors_conflict_until_one_line_is_left(space):
    [origin] = space.remember("Use REST.")["ids"]
    [first] = space.remember("Use gRPC.", supersedes=origin)["ids"]
    second = space.remember("Use GraphQL.", supersedes=origin)
    [conflict] = second["conflicts"]
    assert (conflict["kind"], conflict["claims"]) == ("rival_successors", [first, *second["ids"]])
    assert [item["contested"] for item in space.find_memories()["items"]] == [True, True]

    [revised] = space.remember("Use gRPC, version 2.", supersedes=first)["ids"]
    assert [each["claims"] for each in space.find_conflicts()["items"]] == [[*second["ids"], revised]]
    joined = space.remember("Use both.", supersedes=[revised, *second["ids"]])
    assert space.find_conflicts()["items"] == []
    assert [(item["text"], item["contested"]) for item in space.find_memories()["items"]] == [("Use both.", False)]
    assert len(space.retract(ids=joined["ids"])["conflicts"]) == 1


def test_a_memory_split_in_one_change_is_no_conflict(space):
    [origin] = space.remember("A and B.")["ids"]
    reply = space.add_memories(memories=[{"text": text, "supersedes": [origin]} for text in ("A.", "B.")])
    assert (reply["conflicts"], texts(space)) == ([], ["A.", "B."])


def test_ending_a_memory_keeps_its_past(space):
    [version] = space.remember("The lift is broken.", kind="issue", valid_from="2024-05")["opened"]
    with pytest.raises(Invalid, match="retract"):
        space.end(ids=[version["id"]], valid_to="2024-05")
    assert [item["period"] for item in space.end(ids=[version["id"]], valid_to="2024-06")["closed"]] == [
        "2024-05 to 2024-06"
    ]
    assert (texts(space), texts(space, valid_at="2024-05-20")) == ([], ["The lift is broken."])


@pytest.mark.parametrize("topic", [None, "standup"])
def test_a_corrected_memory_takes_the_wrong_ones_period(space, topic):
    [wrong] = space.remember("Standup is at 9.", topic=topic, kind="convention", valid_from="2024")["ids"]
    space.correct(id=wrong, text="Standup is at 10.")
    [item] = space.get_timeline(type="memory")["items"]
    assert (item["text"], item["kind"], item["topic"], item["period"]) == (
        "Standup is at 10.",
        "convention",
        topic,
        "since 2024",
    )


def test_an_amendment_is_recorded_and_makes_no_version(space):
    written = space.remember("Ada prefers tea.", tags=["drinks"], confidence=0.6, metadata={"room": 4})
    changes = {"tags": ["people"], "pinned": True, "importance": 0.9, "kind": "preference", "metadata": {"room": 5}}
    amended = space.amend(ids=[written["opened"][0]["id"]], **changes)
    assert space.get_history(type="memory")["items"] == [written["opened"][0] | changes]
    assert texts(space, tag="people", pinned=True, kind="preference") == ["Ada prefers tea."]
    assert texts(space, tag="drinks") == texts(space, kind="note") == []
    assert space.find_memories(tag="drinks", known_at=written["change"]["recorded_at"])["items"] == written["opened"]
    space.retract(ids=amended["ids"])
    assert space.find_memories()["items"] == written["opened"]


def test_a_new_kind_moves_a_memory_to_that_kinds_slot_with_what_ends_it(space):
    space.remember("Old decision.", topic="db", kind="decision", valid_from="2020")
    [note] = space.remember("Newer note.", topic="db", valid_from="2022")["ids"]
    space.end(ids=[note], valid_to="2024")
    space.amend(ids=[note], kind="decision")
    timeline = space.get_timeline(topic="db")["items"]
    assert [(item["text"], item["period"]) for item in timeline] == [
        ("Old decision.", "2020 to 2022"),
        ("Newer note.", "2022 to 2024"),
    ]


def test_an_event_is_kept_verbatim_and_counts_from_when_it_occurred(space):
    event = {"id": "chat/1: ü", "text": "  Two\r\nlines\t😀 ", "role": "user", "author": "Mira", "session": "s1"}
    reply = space.add_events(events=[event | {"occurred_at": "2025-03-02T00:30+09:00"}, {"text": "Later."}])
    assert reply["ids"][0] == event["id"]
    stored = space.get_item(id=event["id"])["item"]
    assert (event | {"occurred_at": "2025-03-01T15:30:00Z", "utc_offset_minutes": 540}).items() <= stored.items()
    assert [each["id"] for each in space.all_pages("find_events", limit=1)] == reply["ids"]
    assert space.find_events(session="s1")["items"] == space.find_events(valid_at="2025-04")["items"] == [stored]
    assert space.find_events(valid_at="2025-03")["items"] == []


def test_an_events_id_cannot_be_given_to_another_text(space):
    for _ in range(2):
        assert space.add_events(events=[{"id": "1", "text": "Hello."}] * 2)["ids"] == ["1", "1"]
    with pytest.raises(Clash, match="another text"):
        space.add_events(events=[{"id": "2", "text": "New."}, {"id": "1", "text": "Goodbye."}])
    assert [each["text"] for each in space.find_events()["items"]] == ["Hello."]


def test_retracting_an_event_takes_what_rests_on_it_alone(space):
    space.add_events(events=[{"id": "a", "text": "One."}, {"id": "b", "text": "Two."}])
    memory = space.remember("From one.", sources=["a"])
    space.say(claim("Mira", "likes", "Tea", sources=memory["ids"]), claim("Mira", "likes", "Rain", sources=["a", "b"]))
    space.retract(ids=["a"])
    assert (texts(space), space.values("Mira")) == ([], ["Rain"])
    assert [each["id"] for each in space.find_events()["items"]] == ["b"]
