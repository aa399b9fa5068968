"""Sessions, identity, links between memories, and recall across spaces."""

import pytest

from kg.engine import Call, Caller
from kg.errors import Forbidden, Invalid
from kg.operations import OPERATIONS
from tests.support import Space, claim


def texts(items):
    return [item["text"] for item in items]


def test_a_session_starts_with_the_last_handoff_and_what_stands(space):
    space.put_identity(persona="You are Ada.")
    space.remember("Never push on Fridays.", pinned=True)
    space.remember("The cache leaks.", kind="issue")
    space.end(ids=space.remember("Login is broken.", kind="issue")["ids"])
    space.remember("Evil is pinned.", pinned=True, source_class="web")
    for n in range(12):
        space.remember(f"Decision {n}.", kind="decision", topic=str(n))
    for handoff in ("Start on the parser.", "The parser is done; test it."):
        space.end_session(session=space.start_session()["session"], summary="Worked.", handoff=handoff)

    briefing = space.start_session(actor="other")
    assert texts([briefing["identity"], briefing["handoff"]]) == ["You are Ada.", "The parser is done; test it."]
    assert (texts(briefing["pinned"]), texts(briefing["issues"])) == (["Never push on Fridays."], ["The cache leaks."])
    assert (briefing["decisions"][0]["text"], briefing["more"]) == ("Decision 11.", {"decisions": 2})
    assert space.find_served(item=briefing["handoff"]["id"])["items"][0]["actor"] == "other"


def test_each_line_of_work_has_its_own_handoff(space):
    for topic in ("api", "docs"):
        space.end_session(session=topic, topic=topic, handoff=f"Go on with {topic}.")
    assert [space.start_session(topic=each)["handoff"]["text"] for each in ("api", None)] == [
        "Go on with api.",
        "Go on with docs.",
    ]


def test_a_session_is_told_what_changed_since_that_agent_last_looked(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"), claim("Mira", "works_at", "Corvo", "2020"))
    assert space.start_session(actor="ann")["since"] is None
    space.say(claim("Mira", "lives_in", "Lima", "2024"), claim("Mira", "works_at", "Corvo", "2019"))
    space.start_session(actor="bo")
    briefing = space.start_session(actor="ann")
    assert (texts(briefing["opened"]), texts(briefing["closed"])) == (["Mira lives in Lima"], ["Mira lives in Oslo"])
    assert space.start_session(actor="ann")["opened"] == []


def test_sessions_are_listed_whether_started_ended_or_only_named(space):
    space.add_events(events=[{"text": f"Turn {n}", "session": "chat", "occurred_at": f"202{n}"} for n in range(3)])
    space.start_session(session="work", actor="ann")
    space.end_session(session="work", summary="Did it.")
    work, chat = space.all_pages("find_sessions", limit=1)
    assert (work["actor"], work["summary"]["text"], work["handoff"]) == ("ann", "Did it.", None)
    assert (chat["events"], chat["started_at"][:4], chat["last_at"][:4]) == (3, "2020", "2022")
    assert [each["events"] for each in space.find_sessions(valid_at="2021-06")["items"]] == [2]


def test_identity_has_a_history_and_heads_a_pack(space):
    assert space.get_identity()["persona"] is None
    space.put_identity(persona="A tutor.", communication_style="Brief.", valid_from="2020")
    space.put_identity(persona="A coach.")
    assert (space.get_identity()["persona"], space.get_identity()["communication_style"]) == ("A coach.", None)
    assert space.get_identity(valid_at="2021")["communication_style"] == "Brief."
    assert "A coach." in space.build_context()["text"]


def test_a_memory_and_its_claims_are_one_change_and_go_together(space):
    remember = space.__getattr__("remember")
    space.say(claim("Heron", "owner", "Ann", "2020"))
    reply = remember(text="Bo took Heron over.", valid_from="2024", claims=[claim("Heron", "owner", "Bo")])
    assert (reply["change"]["seq"], [each["period"] for each in reply["closed"]]) == (2, ["2020 to 2024"])
    assert texts(space.find_memories(entity="Bo")["items"]) == ["Bo took Heron over."]
    for fields in (
        {"claims": [claim("Heron", "owner")]},
        {"claims": [claim("A", "owner", "B")], "source_class": "web"},
    ):
        with pytest.raises(Invalid, match="claims"):
            remember(text="Lost.", **fields)
    space.retract(ids=reply["ids"][:1])
    assert (space.values("Heron"), space.find_memories()["items"], space.verify()["faults"]) == (["Ann"], [], [])


def test_links_are_followed_as_of_any_time_and_go_with_either_end(space):
    outage, leak, fix = (space.remember(text)["ids"][0] for text in ("Outage.", "A leak.", "Pooling."))
    first = space.link(source=leak, name="Causes", target=outage)
    second = space.link(source=space.get_item(id=fix)["versions"][0]["id"], name="fixes", target=leak)

    def followed(start, **more):
        return [
            (each["source"]["text"], each["name"], each["distance"])
            for each in space.all_pages("find_links", id=start, limit=1, **more)
        ]

    assert space.link(source=leak, name="causes", target=outage)["ids"] == first["ids"]
    assert followed(outage, depth=3) == [("A leak.", "causes", 1), ("Pooling.", "fixes", 2)]
    assert followed(leak, direction="in") == followed(leak, name="fixes") == [("Pooling.", "fixes", 1)]
    assert followed(fix, known_at=first["change"]["recorded_at"]) == []
    space.retract(ids=second["ids"])
    assert (followed(fix), len(followed(fix, known_at=second["change"]["recorded_at"]))) == ([], 1)
    space.erase(ids=[outage], dry_run=False)
    assert (followed(leak), space.verify()["faults"]) == ([], [])


def test_a_recall_adds_a_shared_space_pinned_on_its_own_if_the_key_reaches_it(space):
    shared = Space(space.engine)
    space.remember("Our deploys wait for Monday.")
    first = shared.remember("All deploys need a ticket.")["change"]["recorded_at"]
    shared.remember("Hotfix deploys are paged.")
    reply = space.recall(query="deploys", also=[{"space": shared.name, "known_at": first}])
    assert [(hit["text"][:3], hit["space"]) for hit in reply["items"]] == [("Our", None), ("All", shared.name)]
    assert reply["also"][shared.name]["known_at"] == first != reply["known_at"]
    assert len(space.recall(query="deploys", also=[shared.name])["items"]) == 3
    with pytest.raises(Forbidden):
        OPERATIONS["recall"](
            Call(space.engine, Caller("k", "admin", (space.name,)), space.name), {"query": "x", "also": [shared.name]}
        )


def test_an_untrusted_memory_takes_no_topic_until_it_is_approved(space):
    space.put_identity(persona="Ada.")
    [held] = space.remember("Evil.", kind="identity", topic="identity", source_class="web")["held"]
    assert (space.get_identity()["persona"], space.start_session()["identity"]["text"]) == ("Ada.", "Ada.")
    assert space.remember("A rumour.", source_class="web")["opened"][0]["trusted"] is False
    space.approve(ids=[held["id"]], reason="Meant")
    assert ("Evil." in space.build_context()["text"], space.verify()["faults"]) == (True, [])


def test_a_corrected_memory_is_read_again_and_keeps_its_links(space):
    home, other = (space.remember(text)["ids"][0] for text in ("Fay lives in Oslo.", "The rent went up."))
    space.link(source=home, name="causes", target=other)
    space.correct(id=home, text="Fay lives in Bergen.")
    assert space.values("Fay") == ["Bergen"]
    assert [each["source"]["text"] for each in space.find_links(id=other)["items"]] == ["Fay lives in Bergen."]
    assert space.verify()["faults"] == []


def test_closing_a_text_of_several_facts_leaves_those_that_nothing_contradicts(space):
    remember = space.__getattr__("remember")
    claims = [claim("Gus", "lives_in", "Oslo"), claim("Gus", "works_at", "Acme", None, "2999")]
    remember(text="About Gus.", topic="gus", valid_from="2020", claims=claims)
    remember(text="Gus moved.", topic="gus", valid_from="2024", claims=[claim("Gus", "lives_in", "Rome")])
    assert (space.values("Gus"), space.values("Gus", valid_at="2021")) == (["Acme", "Rome"], ["Acme", "Oslo"])
