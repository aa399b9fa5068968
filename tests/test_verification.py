"""Edits behind the service's back: each is named, and what follows from the ledger is rebuilt."""

import pytest

from kg import demo
from kg.audit import partition
from kg.errors import Clash
from tests.support import Space, claim

LIMA = "MATCH (k:Knowledge {uid: $lima})"


@pytest.fixture(autouse=True)
def one_part_at_a_time(monkeypatch):
    monkeypatch.setattr(partition, "BATCH", 1)


@pytest.fixture
def written(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"), claim("Mira", "age", value=40), reason="Profile")
    [event] = space.add_events(events=[{"text": "I moved to Lima in 2024.", "author": "Mira"}])["ids"]
    space.remember("Deploys wait.", topic="deploys")
    [lima], [age] = (space.find_knowledge(predicate=each)["items"] for each in ("lives_in", "age"))
    found = {"lima": lima["id"], "age": age["id"], "event": event, "mira": lima["subject_id"]}
    found["said"] = next(node["id"] for node in space.get_lineage(id=age["id"])["nodes"] if node["type"] == "claim")
    assert space.verify()["faults"] == []
    return found


def tamper(space, written, statement):
    parameters = {name: f"{space.name}/{each}" for name, each in written.items()} | {"space": space.name}
    space.engine.store.write_text(lambda run: run(statement, parameters))


def answers(space):
    return [space.get_history(type=kind, known_at="2999")["items"] for kind in ("knowledge", "memory")]


@pytest.mark.parametrize(
    ("statement", "kind", "victim"),
    [
        ("MATCH (k:Knowledge {uid: $age}) SET k.value = '29'", "edited", "age"),
        (f"{LIMA} SET k.valid_from = k.recorded_from", "edited", "lima"),
        (f"{LIMA} SET k.recorded_to = k.recorded_from", "edited", "lima"),
        (f"{LIMA} DETACH DELETE k", "removed", "lima"),
        (f"{LIMA}-[r:SUPPORTED_BY]->() DELETE r", "edited", "lima"),
        (f"{LIMA} CREATE (f:Knowledge) SET f = k {{.*, id: 'k_x', uid: $space + '/k_x'}}", "added", None),
        (
            "MATCH (e:Entity {uid: $mira}) CREATE (:Knowledge {id: 'k_x', name: 'Mira is king'})-[:SUBJECT]->(e)",
            "added",
            None,
        ),
        ("CREATE (:Knowledge {id: 'k_x', space: $space, name: 'Mira is king'})", "added", None),
    ],
    ids=["a value", "a date", "a record time", "a deleted node", "a deleted edge", "a copy", "a stray", "a loose one"],
)
def test_an_edit_of_a_version_is_named_and_mended(space, written, statement, kind, victim):
    before = answers(space)
    tamper(space, written, statement)
    found = space.verify()
    assert not found["ok"]
    assert (kind, "Knowledge", written.get(victim, "k_x")) in [(f["kind"], f["node"], f["id"]) for f in found["faults"]]
    assert space.repair(dry_run=True)["mended"] == space.verify()["faults"]
    assert space.repair()["needs_backup"] == []
    assert space.verify()["faults"] == []
    assert answers(space) == before


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("MATCH (c:Claim {uid: $said}) SET c.value = '29'", ("edited", "Claim", "said")),
        ("MATCH (c:Claim {uid: $said}) DETACH DELETE c", ("removed", "Claim", "said")),
        ("MATCH (e:Event {uid: $event}) SET e.text = 'I never moved.'", ("edited", "Event", "event")),
        ("MATCH (e:Event {uid: $event}) DETACH DELETE e", ("removed", "Event", "event")),
        ("MATCH (c:Change {space: $space, seq: 1}) SET c.reason = 'Gossip'", ("edited", "Change", "1")),
        ("MATCH (c:Change {space: $space, seq: 1}) REMOVE c.reason, c.salt", ("edited", "Change", "1")),
        ("MATCH (c:Change {space: $space, seq: 2}) SET c.key = 'other'", ("edited", "Change", "2")),
        ("MATCH (c:Change {space: $space, seq: 2}) DETACH DELETE c", ("removed", "Change", "2")),
    ],
)
def test_damage_to_the_ledger_is_named_and_needs_a_backup(space, written, statement, fault):
    before = answers(space)
    tamper(space, written, statement)
    kind, node, victim = fault
    listed = space.repair()["needs_backup"]
    assert (kind, node, written.get(victim, victim)) in [(each["kind"], each["node"], each["id"]) for each in listed]
    assert not space.verify()["ok"]
    assert answers(space) == before


def test_a_node_of_another_space_that_is_joined_to_this_one_loses_only_that_edge(space, written):
    other = Space(space.engine)
    other.say(claim("Ola", "age", value=7))
    [fact], before = other.find_knowledge()["items"], answers(space)
    foreign = f"{other.name}/{fact['id']}"
    join = f"MATCH (e:Entity {{uid: $mira}}) MATCH (k:Knowledge {{uid: '{foreign}'}}) CREATE (k)-[:SUBJECT]->(e)"
    tamper(space, written, join)
    assert [(f["kind"], f["node"], f["id"]) for f in space.repair()["mended"]] == [("added", "Knowledge", foreign)]
    assert (space.verify()["faults"], other.verify()["faults"], answers(space)) == ([], [], before)


def test_an_event_that_was_filed_out_of_sight_is_put_back(space, written):
    tamper(space, written, "MATCH (e:Event {uid: $event}) SET e.key = 'elsewhere'")
    assert [each["id"] for each in space.repair()["mended"]] == [written["event"]]
    assert (len(space.find_events()["items"]), space.verify()["ok"]) == (1, True)


def test_a_forged_claim_is_named_and_removed_and_stops_an_erasure_in_its_slot_until_then(space, written):
    forge = "MATCH (c:Claim {uid: $said}) CREATE (f:Claim) SET f = c {.*, id: 'c_x', uid: $space + '/c_x', value: '9'}"
    tamper(space, written, forge)
    assert [(each["kind"], each["id"]) for each in space.verify()["faults"]] == [("added", "c_x")]
    with pytest.raises(Clash):
        space.erase(ids=[written["said"]])
    space.repair()
    assert space.verify()["ok"]


@pytest.mark.parametrize(
    "statement",
    [
        f"{LIMA}-[:SUPPORTED_BY]->(c) SET c.valid_to = c.recorded_from",
        f"{LIMA}-[:SUPPORTED_BY]->(c) DETACH DELETE c",
        f"{LIMA} SET k.valid_from = k.recorded_from",
    ],
    ids=["an edited claim", "a deleted claim", "an edited version"],
)
def test_an_erasure_is_refused_where_it_would_build_on_damage_and_nowhere_else(space, written, statement):
    [oslo] = space.find_knowledge(predicate="lives_in", valid_at="2021")["items"]
    tamper(space, written, statement)
    with pytest.raises(Clash, match="tampered"):
        space.erase(ids=[oslo["id"]], dry_run=False)
    before = space.verify()["faults"]
    space.erase(ids=[space.find_memories(topic="deploys")["items"][0]["id"]], dry_run=False)
    assert space.verify()["faults"] == before != []


def test_a_saved_hash_holds_through_later_writes_and_an_erasure_but_not_for_another_chain(space, written):
    saved = space.verify()["hash"]
    space.erase(ids=[written["event"]], dry_run=False)
    space.remember("Later.")
    assert space.verify(hash=saved.upper())["ok"]
    other = Space(space.engine)
    other.remember("Deploys wait.")
    assert [each["kind"] for each in other.verify(hash=saved)["faults"]] == ["chain"]


def test_the_demo_space_verifies(engine):
    demo.create(engine)
    found = Space(engine, demo.SPACE).verify()
    assert (found["faults"], found["nodes"] > 500) == ([], True)
