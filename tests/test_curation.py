"""The curator's actions and runs, attention, and the health report."""

import json
import threading
from collections import Counter

import pytest

from benchmarks.scripted_model import ScriptedModel
from kg import instants
from kg.curation import runs
from kg.curation.sameness import may_be_one, says_the_same
from kg.curation.survey import Survey
from kg.engine import ADMIN, Call
from kg.errors import Clash, Invalid
from kg.pipeline import worker
from tests.support import Space, answers, claim, until
from tests.test_pipeline import opened


def store(space, *texts, **fields):
    return space.add_memories(memories=[{"text": text, **fields} for text in texts], interpret=False)["ids"]


def texts(space, **more):
    return sorted(each["text"] for each in space.find_memories(**more)["items"])


def done(run):
    assert (run["state"], run["error"]) == ("done", None)
    return run["counts"]


@pytest.fixture
def days_pass(engine, monkeypatch):
    def skip(days):
        clock = engine.clock
        monkeypatch.setattr(engine, "clock", lambda: clock() + days * instants.DAY)

    return skip


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("I don't like the rain. It's cold!", "Note: i do not like rain - it is cold", True),
        ("We went to the museum. It was great.", "FYI we went to the musuem, it was really great!!", True),
        ("Ana was hired. Good news.", "Ana was fired. Good news.", False),
        ("The trial is long. Pack food.", "The trail is long. Pack food.", False),
        ("It costs 1.5 now. Pay.", "It costs 15 now. Pay.", False),
        ("Ask Carla. She knows.", "Ask Carl. She knows.", False),
        ("Ana called Bo. Twice.", "Bo called Ana. Twice.", False),
        ("It is done. Ship it.", "It is done. Ship it?", False),
        ("Bo is very much allergic to pears. Take care.", "Bo is very much allergic to peas. Take care.", False),
        ("We use the http client here. Always.", "We use the httpx client here. Always.", False),
        ("No, deploy on Friday. Thanks.", "No deploy on Friday. Thanks.", False),
        ("Run rm build/* first. Then go.", "Run rm build/ first. Then go.", False),
        ("Use ../config for the settings.", "Use ./config for the settings.", False),
        ("x > y. Always.", "x < y. Always.", False),
        ("It is -5 outside. Brr.", "It is 5 outside. Brr.", False),
    ],
)
def test_what_counts_as_a_duplicate(one, other, same):
    assert says_the_same(one, other) == says_the_same(other, one) == same


def test_which_names_are_alike():
    alike = [("N. Haddad", "Noor Haddad"), ("Corvo Inc.", "Corvo"), ("Haddad, Noor", "Noor Haddad")]
    apart = [("Dock 14", "Dock 15"), ("C++ team", "C# team"), ("Ann Lee", "Bo Lee"), ("Plan B", "Plan Blue")]
    assert [may_be_one(*pair) for pair in alike + apart] == [True] * 3 + [False] * 4


def test_a_free_pass_does_each_thing_once_and_its_undo_restores_every_answer(space):
    [event] = space.add_events(events=[{"text": "Quill is slow today."}])["ids"]
    store(space, "Backups run nightly. Check them.", sources=[event])
    store(space, "Note: backups run nightly - check them!", "The timeout is 30 s.", "Quill needs a bigger disk soon.")
    store(space, "The timeout is 60 s.", "Quill needs a bigger disk, says ops.")
    space.add_entities(entities=[{"name": each} for each in ("Quill", "Noor Haddad", "N. Haddad")])
    before, seq = answers(space), space.get_space()["seq"]
    expected = {"merge": 1, "conflict": 1, "link": 1, "mention": 1, "propose_merge": 1}
    assert (done(space.curate(dry_run=True)), space.get_space()["seq"]) == (expected, seq)

    run = space.curate()
    assert done(run) == expected
    [merged] = [each for each in space.find_memories()["items"] if "ackups" in each["text"]]
    assert event in [node["id"] for node in space.get_lineage(id=merged["id"])["nodes"]]
    assert [len(space.get_profile(entity="Quill")[each]["items"]) for each in ("memories", "events")] == [2, 1]
    assert (len(space.find_conflicts()["items"]), len(space.find_held()["items"])) == (1, 1)
    change = space.get_change(seq=run["actions"][0]["change"])
    assert (change["change"]["actor"], change["change"]["reason"], len(change["before"])) == (
        "curator",
        "They say the same.",
        1,
    )
    assert done(space.curate()) == {}

    assert space.undo(run=run["id"])["dependents"] == []
    assert answers(space) == before
    assert done(space.curate(everything=True)) == {}
    assert space.verify()["faults"] == []


def test_a_proposed_merge_counts_once_it_is_approved(space):
    space.say(claim("N. Haddad", "lives_in", "Oslo", "2020"), claim("Noor Haddad", "lives_in", "Lima", "2022"))
    space.curate()
    assert space.values("Noor Haddad", valid_at="2021") == []
    approval = space.approve(ids=[space.find_held()["items"][0]["id"]], reason="Same badge")
    assert space.values("Noor Haddad", valid_at="2021") == ["Oslo"]
    space.undo(change=approval["change"]["seq"])
    assert (space.values("Noor Haddad", valid_at="2021"), len(space.find_held()["items"])) == ([], 1)
    assert space.verify()["faults"] == []


TEA = ["Bo drinks tea and Ann naps.", "Bo has tea; Ann takes naps."]


@pytest.mark.parametrize(
    ("action", "count", "fields", "result"),
    [
        ("merge", 2, {}, TEA[:1]),
        ("merge", 2, {"texts": ["One."]}, ["One."]),
        ("rewrite", 1, {"texts": ["Clear."]}, [TEA[1], "Clear."]),
        ("split", 1, {"texts": ["A.", "B."]}, ["A.", "B.", TEA[1]]),
        ("distil", 2, {"texts": ["Pattern.", "Rule."]}, [*TEA, "Pattern.", "Rule."]),
    ],
)
def test_an_action_with_the_callers_words_keeps_its_lineage_and_can_be_undone(space, action, count, fields, result):
    events = space.add_events(events=[{"text": f"Turn {n}"} for n in range(2)])["ids"]
    ids = [store(space, text, sources=[event])[0] for text, event in zip(TEA, events, strict=True)]
    before = answers(space)
    reply = space.act(action=action, ids=ids[:count], **fields)
    assert texts(space) == sorted(result)
    for memory in (each for each in space.find_memories()["items"] if each["text"] != TEA[1]):
        reached = {node["id"] for node in space.get_lineage(id=memory["id"])["nodes"]}
        assert reached >= set(events[: 1 if action == "distil" and memory["text"] == TEA[0] else count])
    space.undo(change=reply["change"]["seq"])
    assert (answers(space), space.verify()["faults"]) == (before, [])


def test_reclassifying_and_rewriting_a_fact_show_before_and_after(space):
    ids = space.say(claim("Heron", "uses", "WAL"))["ids"]
    space.act(action="reclassify", ids=ids, kind="method")
    space.act(action="rewrite", ids=ids, texts=["Heron logs ahead."])
    shown = [
        (each["kind"], each["text"])
        for seq in (2, 3)
        for side in ("before", "after")
        for each in space.get_change(seq=seq)[side]
    ]
    assert [shown[0], shown[3]] == [("fact", "Heron uses WAL"), ("method", "Heron logs ahead.")]
    space.undo(change=2)
    assert [(each["kind"], each["text"]) for each in space.find_knowledge()["items"]] == [("fact", "Heron logs ahead.")]


def test_a_merge_never_joins_different_meanings_or_bridges_a_gap(space):
    differing = store(space, "The limit is 5.", "The limit is 6.")
    apart = store(space, "Go on. Now.", valid_from="2020", valid_to="2021") + store(
        space, "Go on. Now!", valid_from="2022"
    )
    for ids in (differing, apart):
        with pytest.raises(Invalid):
            space.act(action="merge", ids=ids, texts=["Both."])
    assert "merge" not in done(space.curate())


def test_a_merged_memory_keeps_its_conclusions_and_a_later_end_is_named_by_the_undo(space):
    ids = store(space, "Go on. Now.", valid_from="2020") + store(space, "Go on, now!", valid_from="2021")
    space.say(claim("Bo", "status", value="going", sources=ids[1:]))
    merge = space.act(action="merge", ids=ids)["change"]["seq"]
    assert space.values("Bo") == ["going"]
    end = space.end(ids=ids[1:], valid_to="2930")["change"]["seq"]
    assert texts(space, valid_at="2931") == space.values("Bo", valid_at="2931") == []
    assert space.undo(change=merge)["dependents"] == [end]
    assert space.verify()["faults"] == []


def test_what_is_distilled_stops_being_current_when_a_source_is_superseded_or_retracted(space):
    ids = store(space, "Friday's deploy failed.", "Another one failed.", "A third failed.", valid_from="2020")
    space.act(action="distil", ids=ids[:2], texts=["Deploys fail."])
    space.act(action="insight", ids=ids[1:], texts=["Add tests."])
    assert texts(space, kind="insight") == []
    space.approve(ids=[space.find_held()["items"][0]["id"]], reason="Fair")
    assert (texts(space, kind="pattern"), texts(space, kind="insight")) == (["Deploys fail."], ["Add tests."])
    store(space, "It went fine.", supersedes=ids[:1], valid_from="2022")
    space.retract(ids=ids[2:])
    assert (
        texts(space, kind="pattern"),
        texts(space, kind="pattern", valid_at="2021"),
        texts(space, kind="insight"),
    ) == ([], ["Deploys fail."], [])


def test_an_item_goes_active_fading_archived_and_back_and_no_answer_about_time_changes(space, days_pass):
    [note] = store(space, "The spare key is under the pot.")
    store(space, "Use tabs.", kind="decision")
    store(space, "Be kind.", pinned=True)
    space.say(claim("Mira", "lives_in", "Oslo", "2000"), claim("Mira", "lives_in", "Lima", "2010"))

    def state():
        return space.find_attention(id=note)["items"][0]["state"]

    def untouched():
        return answers(space), space.get_lineage(id=note, direction="derived")["nodes"]

    before = untouched()
    assert state() == "active"
    days_pass(90)
    assert (state(), done(space.curate())) == ("fading", {})
    days_pass(200)
    run = space.curate()
    assert (done(run), state(), untouched()) == ({"archive": 1}, "archived", before)
    assert sorted(each["item"]["text"] for each in space.find_attention(state="active")["items"]) == [
        "Be kind.",
        "Use tabs.",
    ]
    space.remember("Fresh news.", importance=0.1, valid_from="2001")
    pack = space.in_console().build_context()["text"]
    assert pack.index("Fresh news.") < pack.index("spare key")
    space.put_space(curation={"decay": False})
    assert state() == "active"
    space.put_space(curation={"decay": True})

    seq = space.get_space()["seq"]
    assert "spare key" in space.recall(query="spare key")["items"][0]["text"]
    assert (state(), space.get_space()["seq"]) == ("active", seq)
    days_pass(90)
    assert state() == "active"
    space.undo(run=run["id"])
    assert (space.find_attention(state="archived")["items"], done(space.curate())) == ([], {})


def test_an_archived_fact_that_is_told_again_is_active(space, days_pass):
    space.say(claim("Bo", "lives_in", "Oslo"))
    days_pass(300)
    assert done(space.curate()) == {"archive": 1}
    space.say(claim("Bo", "lives_in", "Oslo"))
    assert [each["state"] for each in space.find_attention()["items"]] == ["active"]


def test_a_split_keeps_the_facts_and_is_refused_if_it_would_end_a_conclusion(space):
    parts = ["Mira lives in Oslo.", "Bo works at Acme."]
    space.act(action="split", ids=space.remember(" ".join(parts), valid_from="2020")["ids"], texts=parts)
    assert (space.values("Mira", valid_at="2021"), space.values("Bo")) == (["Oslo"], ["Acme"])
    space.retract(ids=[each["id"] for each in space.find_memories()["items"] if each["text"] == parts[0]])
    assert (texts(space), space.verify()["faults"]) == (parts[1:], [])
    whole = store(space, "The roof leaks and the gate sticks.")
    store(space, "Buy a bucket.", sources=whole)
    with pytest.raises(Invalid):
        space.act(action="split", ids=whole, texts=["A.", "B."])


def test_a_rewritten_memory_is_not_closed_by_its_old_words(space):
    space.act(action="rewrite", ids=store(space, "The timeout is 30 s."), texts=["The retry limit is 5."])
    assert space.remember("The timeout is 60 s.")["closed"] == []


def test_what_was_reinforced_outranks_its_faded_twin(space, days_pass):
    ids = store(space, "Ask Bo about printers.", "Ask Cy about printers.")
    days_pass(100)
    for each in (ids[1], ids[0]):
        assert space.reinforce(ids=[each])["items"][0]["retrievability"] == 1
        assert (
            space.in_console().recall(query="printers")["items"][0]["id"]
            == space.get_item(id=each)["versions"][0]["id"]
        )
        days_pass(100)


def test_a_capped_run_is_finished_by_the_next_and_a_due_one_starts_by_itself(space, days_pass, monkeypatch):
    store(space, *(f"Gate {n} sticks. Oil it{mark}" for n in range(3) for mark in (".", ", FYI")))
    capped = space.curate(most_actions=2)
    assert (done(capped), len(capped["notices"])) == ({"merge": 2}, 1)
    monkeypatch.setattr(space.engine, "heads", lambda: [space.engine.head(space.name)])
    for days in (0, 2, 0):
        days_pass(days)
        runs.start_due_runs(space.engine)
    scheduled, _ = space.find_runs()["items"]
    assert done(space.get_run(id=scheduled["id"], wait=60))["merge"] == 1


def test_the_schedule_needs_no_caller(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "CHORE_SECONDS", 0.01)
    with opened(tmp_path, {}) as engine:
        store(space := Space(engine), "Gate 1 sticks. Oil it.", "Gate 1 sticks. Oil it, FYI")
        monkeypatch.setattr(engine, "clock", lambda clock=engine.clock: clock() + 2 * instants.DAY)
        until(lambda: space.find_runs()["items"])
        [run] = space.find_runs()["items"]
        assert done(space.get_run(id=run["id"], wait=60))["merge"] == 1


def test_the_health_report(space, days_pass):
    [event] = space.add_events(events=[{"text": "Teo works at Initech.", "role": "web"}])["ids"]
    store(space, "Water the ferns weekly.", "water the ferns weekly!")
    store(space, "Initech is hiring testers.", sources=[event], kind="decision")
    space.say(*(claim("Bo", "lives_in", city, "2020") for city in ("Oslo", "Lima")))
    days_pass(90)
    stats = space.get_stats()
    figures = {"duplicates": 1, "open_conflicts": 1, "held": 1, "without_source": 3, "fading": 3, "failed_jobs": 0}
    assert {name: stats[name] for name in figures} == figures
    assert (stats["counts"]["memory"], stats["recall"]) == (3, {"asked": 5, "found": 5, "missed": []})


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ScriptedModel() as model, opened(tmp_path_factory.mktemp("curator"), model.settings) as engine:
        yield engine, model


@pytest.fixture
def paid(running):
    engine, model = running
    model.answers, model.requests = [], []
    space = Space(engine)
    for session, text in (("one", "Heron deploys fail on Fridays."), ("two", "On Fridays, Heron deploys often break.")):
        store(space, text, metadata={"session": session})
    return space, model


def deciding(action, **more):
    return {"decisions": [{"case": 1, "action": action, "reasoning": "Because.", **more}]}


@pytest.mark.parametrize(
    ("answer", "taken"),
    [
        (deciding("merge", texts=["Heron deploys break on Fridays."]), "merge"),
        (deciding("merge", texts=["Heron deploys break 3 times on Fridays."]), "leave"),
        (deciding("rewrite", items=[1], texts=["Deploys of Heron fail on Fridays."]), "rewrite"),
        (deciding("split", items=[1], texts=["Deploys of Heron fail.", "That is on Fridays."]), "split"),
        (deciding("reclassify", kind="Issue"), "reclassify"),
        (deciding("distil", texts=["Fridays are risky.", "Deploy early."]), "distil"),
        (deciding("insight", texts=["Staff is thin on Fridays."]), "insight"),
        (deciding("split", texts=[]), "leave"),
    ],
)
def test_the_model_only_proposes_and_a_run_of_it_can_be_undone(paid, answer, taken):
    space, model = paid
    before, model.answers = answers(space), [answer]
    assert (done(space.curate(dry_run=True))["ask"], model.requests) == (1, [])
    run = space.curate()
    first = next(each for each in run["actions"] if each["actor"] == "scripted")
    assert (first["action"], first["reason"], run["tokens"]) == (taken, "Because.", 110)
    assert len(json.loads(model.prompts[0].splitlines()[0])["items"]) == 2
    assert (answers(space) == before) == (taken == "leave")
    space.undo(run=run["id"])
    assert (answers(space), space.verify()["faults"]) == (before, [])


def test_a_declined_merge_is_not_asked_again_until_the_items_change(paid):
    space, model = paid
    model.otherwise = deciding("leave")
    assert "cap" in space.curate(most_tokens=50)["notices"][0]
    for _ in range(2):
        space.curate(everything=True)
    assert len(model.requests) == 1
    store(space, "Heron deploys fail on Fridays at noon.")
    space.curate()
    assert len(model.requests) == 2


def test_one_run_at_a_time_and_a_cancelled_one_does_no_more(paid):
    (space, model), go_on = paid, threading.Event()
    model.answers = [lambda request: (go_on.wait(30), deciding("merge"))[1]]
    run = space.curate(wait=0)
    until(lambda: model.requests)
    with pytest.raises(Clash):
        space.curate()
    assert space.cancel_run(id=run["id"])["state"] == "cancelled"
    go_on.set()
    until(lambda: not space.engine.pipeline.busy)
    assert len(texts(space)) == 2


def test_runs_are_listed_with_their_counts_and_without_loading_their_actions(space, monkeypatch):
    store(space, *(f"Gate {n} sticks. Oil it{mark}" for n in range(3) for mark in (".", ", FYI")))
    made = [space.curate(dry_run=True), space.curate()]
    asked, read = [], space.engine.store.read
    monkeypatch.setattr(space.engine.store, "read", lambda name, **given: asked.append(name) or read(name, **given))
    listed = space.find_runs()["items"]
    assert [each["counts"] for each in listed] == [
        Counter(each["action"] for each in run["actions"]) for run in made[::-1]
    ]
    assert listed[0]["counts"]["merge"] == 3 and "curation/run_changes" not in asked


def test_of_equally_rare_words_the_curator_always_follows_the_same(space):
    words = [f"w{letter}x" for letter in "abcdefghijklmnopqrst"]
    store(space, *words, whole := " ".join(words))
    survey = Survey(Call(space.engine, ADMIN, space.name), None, None)
    found = [survey.index.ids[each] for each in survey.sharing_words(whole, survey.open, 100)]
    assert {space.get_item(id=each)["item"]["text"] for each in found} == {whole, *words[:8]}
