import pytest

from kg.errors import Invalid, NotFound
from tests.support import claim


def names(space, **fields):
    return sorted(item["name"] for item in space.all_pages("find_entities", limit=1, **fields))


def test_spellings_of_a_name_are_one_entity_and_near_names_are_not(space):
    spellings = ["Zoë\nStraße\0", " zoe\u0308  STRASSE", "Ｚoë\u00a0straße"]
    space.say(*(claim(name, "likes", "Tea") for name in (*spellings, "C++ team", "C# team")))
    assert names(space) == ["C# team", "C++ team", "Tea", "Zoë Straße"]


def test_keys_tell_namesakes_apart_and_a_bare_name_is_refused(space):
    space.say(claim("Alex Kim", "likes", "Tea"))
    alone = space.say(claim({"name": "Alex Kim", "key": "crm:1", "kind": "person"}, "lives_in", "Oslo"))
    space.say(claim({"name": "Alex Kim", "key": "crm:2"}, "lives_in", "Lima"))
    assert (space.values("crm:1"), space.values("crm:2")) == (["Oslo", "Tea"], ["Lima"])
    for attempt in (lambda: space.values("Alex Kim"), lambda: space.say(claim("alex kim", "likes", "Rain"))):
        with pytest.raises(Invalid, match="crm:1, crm:2") as refusal:
            attempt()
        assert [each["keys"] for each in refusal.value.extra["candidates"]] == [["crm:1"], ["crm:2"]]
    assert space.values("Alex Kim", known_at=alone["change"]["recorded_at"]) == ["Oslo", "Tea"]
    assert (len(names(space, name="Alex Kim")), names(space, kind="person")) == (2, ["Alex Kim"])


def test_a_rename_keeps_the_old_name_and_the_past(space):
    written = space.say(claim("Ada", "works_at", "Corvo", "2020"))
    space.add_entities(entities=[{"id": written["opened"][0]["object_id"], "name": "Corvo Group"}])
    assert [item["object"] for item in space.find_knowledge(object="Corvo")["items"]] == ["Corvo Group"]
    assert space.find_knowledge(subject="Ada", known_at=written["change"]["recorded_at"])["items"] == written["opened"]
    assert len(space.get_history()["items"]) == 1


def test_an_alias_joins_the_entity_that_had_that_name_until_it_is_retracted(space):
    space.say(claim("Robert", "lives_in", "Oslo", "2020"), claim("Bob", "lives_in", "Lima", "2024"))
    reply = space.add_entities(entities=[{"name": "Robert", "aliases": ["Bob", "Rob"]}])
    assert reply["entities"][0]["aliases"] == ["Bob", "Rob"]
    assert [space.values(name) for name in ("Robert", "Bob", "Rob")] == [["Lima"]] * 3
    space.retract(ids=reply["ids"])
    assert [space.values(name) for name in ("Robert", "Bob", "Rob")] == [["Oslo"], ["Lima"], []]


def test_a_read_as_known_before_a_merge_shows_two(space):
    apart = space.say(claim("N. Haddad", "lives_in", "Oslo", "2020"), claim("Noor", "lives_in", "Lima", "2022"))
    space.remember("N. Haddad signed.")
    merged = space.merge(entity="N. Haddad", into="Noor")
    space.say(claim("N. Haddad", "likes", "Tea"))
    assert names(space) == ["Lima", "Noor", "Oslo", "Tea"]
    assert names(space, known_at=apart["change"]["recorded_at"]) == ["Lima", "N. Haddad", "Noor", "Oslo"]
    profile = space.get_profile(entity="N. Haddad")
    assert [item["text"] for item in profile["facts"]["items"]] == ["Noor lives in Lima", "Noor likes Tea"]
    assert [item["text"] for item in profile["memories"]["items"]] == ["N. Haddad signed."]
    with pytest.raises(Invalid, match="already"):
        space.merge(entity="Noor", into="N. Haddad")

    space.unmerge(entity="N. Haddad")
    assert (space.values("N. Haddad"), space.values("Noor")) == (["Oslo", "Tea"], ["Lima"])
    assert space.values("N. Haddad", known_at=merged["change"]["recorded_at"]) == ["Lima"]


def test_an_entity_exists_always_unless_a_period_is_stated(space):
    space.say(claim("Ada", "works_at", "Corvo", "2010"))
    space.add_entities(
        entities=[{"name": "Corvo", "valid_from": "2015"}, {"name": "Corvo", "mode": "end", "valid_to": "2020"}]
    )
    assert [names(space, valid_at=year) for year in ("1900", "2016", "2020")] == [["Ada"], ["Ada", "Corvo"], ["Ada"]]
    assert [len(space.get_neighbourhood(entity="Ada", valid_at=year)["items"]) for year in ("2016", "2021")] == [1, 0]
    entity = space.get_profile(entity="Corvo")["entity"]
    assert (entity["period"], entity["exists"]) == ("2015 to 2020", False)
    assert len(space.get_lineage(id=entity["id"], depth=1)["nodes"]) == 4


def test_an_id_of_no_entity_is_never_taken_for_a_new_name(space):
    with pytest.raises(Invalid, match="no entity with the id"):
        space.say(claim("n_1112abcdef", "likes", "Tea"))
    with pytest.raises(NotFound):
        space.get_profile(entity="Nobody")


@pytest.mark.parametrize(
    ("text", "linked"),
    [
        ("Mira's flight to NEW YORK", ["Mira", "New York"]),
        ("Miranda is at Dock 145.", []),
        ("Dock 14, then York.", ["Dock 14", "York"]),
        ("The C++ team uses Node.js.", ["C++ team", "Node.js"]),
        ("明日、東京へ行く", ["東京"]),
        ("Tell us if it may rain.", []),
        ("May flew to the US.", ["May", "US"]),
        ("Ask the Big Apple office.", ["New York"]),
        ("Sam called.", []),
    ],
)
def test_known_names_in_text_are_linked(space, text, linked):
    known = ["Mira", "York", "Dock 14", "C++ team", "C", "Node.js", "東京", "US", "May"]
    entities = [*({"name": name} for name in known), {"name": "New York", "aliases": ["Big Apple"]}]
    space.add_entities(entities=[*entities, {"name": "Sam", "key": "1"}, {"name": "Sam", "key": "2"}])
    [event_id] = space.add_events(events=[{"text": text}])["ids"]
    entity_ids = space.get_item(id=event_id)["item"]["entity_ids"]
    assert [space.get_item(id=each)["item"]["name"] for each in entity_ids] == linked


def test_a_memory_or_event_may_name_its_entities(space):
    space.add_memories(
        memories=[{"text": "She said yes.", "entities": ["Ines"]}, {"text": "Ines starts soon."}, {"text": "Rain."}]
    )
    space.add_events(events=[{"text": "Yes.", "entities": [{"name": "Ines", "kind": "person"}]}])
    profile = space.get_profile(entity="Ines", limit=1)
    rest = space.find_memories(entity="Ines", cursor=profile["memories"]["next"])
    assert [item["text"] for item in profile["memories"]["items"] + rest["items"]] == [
        "She said yes.",
        "Ines starts soon.",
    ]
    assert ([item["text"] for item in profile["events"]["items"]], profile["entity"]["kind"]) == (["Yes."], "person")


def test_a_key_that_was_first_used_as_a_name_stays_one_entity(space):
    space.say(claim("crm:1", "likes", "Tea"))
    space.say(claim({"key": "crm:1", "name": "Alex"}, "likes", "Rain"))
    assert [item["text"] for item in space.find_knowledge(subject="crm:1")["items"]] == [
        "Alex likes Tea",
        "Alex likes Rain",
    ]


def test_a_rename_through_a_merged_members_key_renames_the_whole(space):
    space.add_entities(entities=[{"name": "A", "key": "1"}, {"name": "B", "key": "2", "kind": "person"}])
    space.merge(entity="1", into="2")
    [entity] = space.add_entities(entities=[{"key": "1", "name": "Z", "kind": "robot"}])["entities"]
    assert (entity["name"], entity["kind"], entity["keys"]) == ("Z", "robot", ["2", "1"])
