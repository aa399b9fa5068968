"""Erasure: what goes, what stays, what reopens, and that the text is really gone."""

import signal
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg import pages
from kg.audit import erasure, partition
from kg.errors import Clash, Invalid, NotFound
from tests.generators import seeded
from tests.support import Server, Space, claim
from tests.tangle import NAMES, Tangle

SECRET = "violet-72"


def everything_stored(space):
    rows = space.engine.store.read_text("MATCH (n) WHERE n.uid STARTS WITH $p RETURN n AS node", {"p": space.name})
    assert rows
    return str(rows).lower()


def erase(space, *ids, **more):
    reply = space.erase(ids=list(ids), dry_run=False, **more)
    assert space.verify()["faults"] == []
    return reply


def texts(space, **times):
    return [item["text"] for item in space.find_memories(**times)["items"]]


def test_an_erased_note_is_gone_on_both_axes_with_what_derives_from_it_and_what_it_closed_reopens(space):
    space.remember("The door has a key.", topic="door", valid_from="2020")
    note = {"text": f"The door code is {SECRET}.", "topic": "door", "valid_from": "2021"}
    written = space.add_memories(memories=[note], reason=f"Heard {SECRET}", idempotency_key="once")
    space.say(claim("Door", "code", value=SECRET, sources=written["ids"]), claim("Door", "colour", value="red"))
    space.build_context(query="door code")
    assert space.recall(query=SECRET)["items"]
    then = space.find_memories()["known_at"]

    receipt = erase(space, *written["ids"], reason=f"Forget {SECRET}")["receipt"]

    assert SECRET not in everything_stored(space)
    assert (receipt["status"], receipt["counts"]["claims"]) == ("complete", 2)
    assert space.find_receipts()["items"] == [receipt]
    assert texts(space) == texts(space, known_at=then) == ["The door has a key."]
    assert [(each["valid_to"], each["recorded_to"]) for each in space.get_history(topic="door")["items"]] == [
        (None, None)
    ]
    assert space.values("Door") == ["red"]
    assert SECRET not in str(space.recall(query=SECRET, include_closed=True, known_at=then)["items"])
    assert SECRET not in str([space.get_change(seq=seq) for seq in (1, 2, 3, 4)])
    assert SECRET not in space.rebuild_pack(id=space.find_served()["items"][-1]["id"])["text"]


@seeded(8)
@given(random=st.randoms(use_true_random=True))
def test_after_an_erasure_both_axes_are_as_if_it_had_never_been_said(engine, random):
    erased, spared, unsaid = Space(engine), Space(engine), []
    for step in range(14):
        mode, start = random.choice(["observe"] * 4 + ["correct", "void"]), random.randint(2000, 2006)
        end = random.choice([None, str(start + random.randint(1, 3))])
        predicate = random.choice(["lives_in", "lives_in", "guards"])
        said = claim("Ann", predicate, None, str(start), end, mode=mode, value=random.choice("abc"))
        if mode != "void" and random.random() < 0.3:
            unsaid += erased.say(said | {"value": f"secret {step}"}, recorded_at=str(2010 + step))["ids"]
            continue
        for each in (erased, spared):
            each.say(said, recorded_at=str(2010 + step))
    if unsaid:
        erase(erased, *unsaid)

    def history(space):
        fields = ("predicate", "value", "valid_from", "valid_to", "recorded_from", "recorded_to")
        return sorted(str([item[name] for name in fields]) for item in space.get_history()["items"])

    assert history(erased) == history(spared)


def faults(space, batch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partition, "BATCH", batch)
        return space.verify()["faults"]


@seeded(6)
@given(seed=st.integers(0, 2**32))
def test_replaying_only_what_an_erasure_touches_gives_what_replaying_the_whole_space_does(engine, seed):
    tangle = Tangle(engine, random := Random(seed))
    space = tangle.space
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "PAGE_SIZE", 1)
        for steps in (20, 4, 4, 4, 4):
            tangle.grow(steps)
            assert faults(space, batch=1) == []
            named = [each["id"] for each in space.find_entities()["items"] if each["name"] in NAMES]
            asked = random.choice([tangle.said] * 4 + [named or tangle.said])
            reply = space.erase(ids=random.sample(asked, min(len(asked), random.randint(1, 2))), dry_run=False)
            assert faults(space, batch=10**9) == []
            stored, gone = everything_stored(space), set(reply["ids"])
            assert [secret for each, secret in tangle.secrets.items() if each in gone and secret in stored] == []
            tangle.said = [each for each in tangle.said if each not in gone] or space.remember("Anew.")["ids"]


def test_an_erasure_reads_no_more_in_a_space_with_much_else(engine, monkeypatch):
    def rows_read(others):
        space, rows, read = Space(engine), [], engine.store.read
        said = [claim("Ann", "lives_in", town, str(2000 + n)) for n, town in enumerate(["Oslo", "Lima", "Pune"])]
        lima = space.say(*said, *(claim(f"Person {n}", "lives_in", "Lima") for n in range(3)))["ids"][1]
        space.say(*(claim(f"Other {n}", "lives_in", "Lima") for n in range(others)))
        space.say(*(claim("Ann", "knows", f"Other {n}") for n in range(others)))
        with monkeypatch.context() as patch:
            patch.setattr(
                engine.store, "read", lambda *query, **fields: rows.extend(found := read(*query, **fields)) or found
            )
            assert space.erase(ids=[lima])["counts"]["claims"] == 1
        return len(rows)

    assert 0 < rows_read(200) <= rows_read(2) + 2


def test_a_write_that_comes_while_an_erasure_is_being_planned_is_erased_with_it(space, monkeypatch):
    [said], plan = space.remember(f"Use {SECRET}.")["ids"], erasure._Plan

    def overtaken(*arguments):
        monkeypatch.undo()
        made = plan(*arguments)
        space.say(claim("Door", "code", value=SECRET, sources=[said]))
        return made

    monkeypatch.setattr(erasure, "_Plan", overtaken)
    assert erase(space, said)["counts"]["claims"] == 2
    assert SECRET not in everything_stored(space)


def test_an_event_that_was_sent_twice_and_brought_back_by_an_undo_leaves_no_trace(space):
    event = {"id": f"chat-{SECRET}", "text": f"Use {SECRET}."}
    space.add_events(events=[event])
    space.add_events(events=[event, {"text": "Hello."}])
    space.undo(change=space.retract(ids=[event["id"]])["change"]["seq"])
    assert erase(space, event["id"])["counts"] == {"events": 2}
    assert SECRET not in everything_stored(space)


@pytest.mark.parametrize("named", [0, -1])
@pytest.mark.parametrize("kind", ["memory", "fact"])
def test_a_held_claim_goes_with_the_copies_that_undoing_its_rejection_made(space, kind, named):
    if kind == "memory":
        reply = space.add_memories(memories=[{"text": f"Use {SECRET}.", "topic": "gate", "source_class": "tool"}])
    else:
        reply = space.add_events(events=[{"text": "Mira works at Violet-72.", "role": "tool"}])
    held = [reply["held"][0]["id"]]
    for _ in range(2):
        held += space.undo(change=space.reject(ids=held[-1:], reason="No")["change"]["seq"])["ids"]
    assert set(held) <= set(erase(space, held[named])["ids"])
    assert (len(held), space.find_held()["items"]) == (3, [])


def test_a_predicate_whose_declaration_was_undone_stays_undeclared_while_an_earlier_claim_uses_it(space):
    space.say(claim("Ann", "guards", value="door"), claim("Ann", "guards", value="gate"))
    space.undo(change=space.declare_predicate(name="guards", cardinality="one")["change"]["seq"])
    erase(space, *space.say(claim("Bo", "guards", value=SECRET), claim("Bo", "guards", value="x"))["ids"])
    assert space.values("Ann") == ["door", "gate"]


def test_a_dry_run_shows_all_that_the_real_run_takes_and_changes_nothing(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"))
    [event] = space.add_events(events=[{"text": "I moved to Lima.", "author": "Mira"}])["ids"]
    before = everything_stored(space)
    preview = space.erase(ids=[event])
    assert everything_stored(space) == before
    assert {item["type"] for item in preview["items"]} == {"event", "claim", "knowledge", "entity"}
    assert [item["id"] for item in preview["items"] if item["id"] not in preview["ids"]] == []
    assert [(each["object"], each["valid_to"]) for each in preview["reopened"]] == [("Oslo", None)]
    assert erase(space, event, if_seq=preview["seq"])["ids"] == preview["ids"]
    assert space.values("Mira") == ["Oslo"]
    assert "lima" not in everything_stored(space)


def test_an_erasure_is_refused_if_the_space_has_moved_on_since_its_dry_run(space):
    [said] = space.say(claim("Mira", "lives_in", "Oslo"))["ids"]
    seq = space.erase(ids=[said])["seq"]
    space.remember("Mira's flat is small.", sources=[said])
    with pytest.raises(Clash):
        space.erase(ids=[said], dry_run=False, if_seq=seq)
    assert space.values("Mira") == ["Oslo"]


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({}, Invalid),
        ({"ids": ["x"], "whole_space": True}, Invalid),
        ({"ids": ["x"]}, NotFound),
        ({"entities": ["X"]}, NotFound),
    ],
)
def test_an_erasure_of_nothing_is_refused(space, fields, error):
    with pytest.raises(error):
        space.erase(**fields, dry_run=False)


def test_a_superseded_item_goes_and_its_successor_stays(space):
    old = space.remember(f"Use {SECRET}.", valid_from="2020")["ids"]
    space.remember("Ask reception.", valid_from="2021", supersedes=old)
    space.say(claim("Bo", "status", value="told"), reason=f"Bo knows {SECRET.upper()}")
    erase(space, *old)
    assert [each["text"] for each in space.get_history(type="memory")["items"]] == ["Ask reception."]
    assert SECRET not in everything_stored(space)


def test_a_receipt_is_incomplete_while_a_source_still_holds_the_text(space):
    written = space.add_events(events=[{"id": "chat-1", "text": "I live in Zermatt.", "author": "Mira"}])
    receipt = erase(space, written["opened"][0]["id"])["receipt"]
    assert (receipt["status"], receipt["sources"]) == ("incomplete", ["chat-1"])
    erase(space, "chat-1")
    assert [each["status"] for each in space.find_receipts()["items"]] == ["complete"] * 2
    assert "zermatt" not in everything_stored(space)


def test_an_entity_goes_with_all_that_names_it_or_an_alias(space):
    space.add_events(events=[{"text": "Quennell called before we knew her."}, {"text": "Bo called."}])
    space.add_entities(entities=[{"name": "Zita Quennell", "aliases": ["Quennell"], "key": "crm:4471"}])
    space.say(
        claim("Zita Quennell", "lives_in", "Zermatt"), claim("Bo", "knows", "Zita Quennell"), actor="Zita Quennell"
    )
    space.say(claim("Z. Q.", "likes", "Tea"), claim("Bo", "likes", "Tea"), reason="Quennell told us")
    space.merge(entity="Z. Q.", into="Quennell")
    space.remember("Lunch with zita quennell is on Fridays.")
    space.remember("Lunch is at noon.")
    space.reject(ids=space.say(claim("Quennell", "works_at", "Corvo"))["ids"], reason="No")

    erase(space, entities=["crm:4471"])

    stored = everything_stored(space)
    assert [word for word in ("zita", "quennell", "z. q.", "crm:4471", "zermatt", "corvo") if word in stored] == []
    assert [each["name"] for each in space.find_entities()["items"]] == ["Bo", "Tea"]
    assert (space.values("Bo"), texts(space)) == (["Tea"], ["Lunch is at noon."])
    assert [each["text"] for each in space.find_events()["items"]] == ["Bo called."]
    assert space.say(claim("Quennell", "works_at", "Corvo"))["opened"]
    assert space.verify()["ok"]


def test_longer_names_that_tell_of_an_entity_go_and_a_namesake_is_listed(space):
    space.say(
        *(
            claim(name, "age", value=3, kind="fact")
            for name in ("Zita", "Dr Zita", "Zita's cat", "Funeral of Zita", "Zita Chen", "Fact")
        )
    )
    space.add_events(events=[{"text": "Hello.", "session": "chat_zita"}])
    reply = erase(space, entities=["Zita", "Fact"])
    [left] = space.find_knowledge()["items"]
    assert (left["subject"], reply["namesakes"], space.find_events()["items"]) == (
        "Zita Chen",
        [left["subject_id"]],
        [],
    )


def test_a_replaced_version_takes_what_says_the_same_and_the_reason_that_closed_it(space):
    first = space.say(claim("Door", "code", None, "2020", value=SECRET, cardinality="one"))
    space.say(claim("Door", "code", None, "2019", value=SECRET))
    space.say(claim("Door", "code", None, "2021", value="x"), reason=f"{SECRET} leaked")
    erase(space, first["opened"][0]["id"])
    assert (SECRET in everything_stored(space), space.values("Door")) == (False, ["x"])


def test_erasing_a_space_leaves_its_neighbour_unchanged_and_its_name_free(space):
    neighbour = Space(space.engine, f"{space.name}-b")
    for each in (space, neighbour):
        each.add_events(events=[{"text": "I live in Oslo.", "author": "Mira"}])
        each.recall(query="Mira")
    space.remember(SECRET)
    assert space.erase(whole_space=True)["counts"]["events"] == 1
    before = everything_stored(neighbour)
    receipt = space.erase(whole_space=True, dry_run=False)["receipt"]
    assert everything_stored(neighbour) == before
    assert neighbour.verify()["ok"]
    assert SECRET not in everything_stored(space)
    with pytest.raises(NotFound):
        space.find_events()
    assert space.find_receipts()["items"] == [receipt]
    space.put_space()
    assert space.recall(query=f"Mira {SECRET}")["items"] == []
    assert space.say(claim("Mira", "lives_in", "Lima"))["change"]["seq"] == 1


def files_holding(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes().lower()]


@pytest.mark.parametrize("crash", [False, True], ids=["a stop", "a crash, a start and a stop"])
def test_the_text_leaves_the_data_folders_bytes_and_was_never_in_the_log(tmp_path, capfd, crash):
    with Server(tmp_path, {}) as server:
        space = server.space("ours")
        for n in range(30):
            space.post("/knowledge", json={"claims": [claim(f"Door {n}", "code", value=f"plain-{n}")]})
        events = [{"id": f"chat-{SECRET}", "text": f"The code is {SECRET}. " * 2000, "session": SECRET}]
        space.post("/events", json={"events": events, "reason": SECRET}).raise_for_status()
        claims = [claim("Door 1", f"opens_{SECRET}", SECRET, sources=[events[0]["id"]])]
        space.post("/knowledge", json={"claims": claims}).raise_for_status()
        space.post("/context", json={"query": SECRET}).raise_for_status()
    assert files_holding(tmp_path, "violet")
    with Server(tmp_path, {}) as server:
        body = {"ids": [events[0]["id"]], "dry_run": False}
        server.http.post("/v1/spaces/ours/erasures", json=body).raise_for_status()
        if crash:
            server.process.send_signal(signal.SIGKILL)
    if crash:
        with Server(tmp_path, {}):
            pass
    assert files_holding(tmp_path, "violet") == []
    with Server(tmp_path, {}) as server:
        assert len(server.http.get("/v1/spaces/ours/knowledge").json()["items"]) == 30
        assert server.http.get("/v1/spaces/ours/verification").json()["ok"]
    assert "violet" not in "".join(capfd.readouterr())


def test_a_longer_name_is_judged_by_the_longest_erased_name_within_it(space):
    # Many, since the order of a set once chose between the two names.
    names = "Ann Bo Cy Di Ed Flo Gus Hal Ivo Jo".split()
    people = [{"name": name, "aliases": [f"{name} van Dijk"]} for name in names]
    firms = space.add_entities(entities=[{"name": f"{name} van Dijk Ltd"} for name in names])["entities"]
    space.add_entities(entities=people)
    assert sorted(erase(space, entities=names)["namesakes"]) == sorted(each["id"] for each in firms)
