import tomllib
from importlib import resources

import pytest

from kg import predicates
from kg.errors import Invalid
from kg.names import fold_predicate
from tests.support import claim


def test_the_vocabulary_is_large_and_gives_each_name_one_meaning():
    entries = tomllib.loads(resources.files("kg").joinpath("vocabulary.toml").read_text("utf-8"))
    names = [
        each
        for name, entry in entries.items()
        for each in (name, *entry.get("synonyms", ()), *entry.get("inverses", ()))
    ]
    assert len(entries) >= 100
    assert len(names) == len(set(names))
    assert [fold_predicate(name) for name in names] == names
    assert all(entries[entry["opposite"]]["opposite"] == name for name, entry in entries.items() if "opposite" in entry)


@pytest.mark.parametrize(
    ("given", "folded"),
    [
        ("worksAt", "works_at"),
        (" Works  at", "works_at"),
        ("WORKS-AT", "works_at"),
        ("hasHTTPPort", "has_http_port"),
        ("s3Bucket", "s3_bucket"),
    ],
)
def test_spellings_of_a_predicate_meet(given, folded):
    assert fold_predicate(given) == folded


def test_a_synonym_and_an_inverse_stand_for_their_predicate(space):
    space.say(claim("Noor", "works_for", "Tern", "2020"), claim("Corvo", "employs", "Noor", "2022"))
    [item] = space.find_knowledge(subject="Corvo", predicate="employs")["items"]
    assert (item["subject"], item["predicate"], item["object"]) == ("Noor", "works_at", "Corvo")
    assert space.values("Noor", "employed_by", valid_at="2021") == ["Tern"]


def test_a_literal_stays_under_an_inverse_name(space):
    space.say(claim("Report", "written_by", value="anonymous"), claim("Report", "written_by", "Ada"))
    found = space.all_pages("find_knowledge", subject="Report", predicate="written_by", limit=1)
    assert [item["text"] for item in found] == ["Report written by anonymous", "Ada wrote Report"]


def test_a_name_that_the_space_declares_is_never_rewritten(space):
    before = space.say(claim("Noor", "works_at", "Tern", "2020"), claim("Noor", "works_for", "Ada", "2022"))
    space.declare_predicate(name="works_for", cardinality="many")
    assert (space.values("Noor", "works_at"), space.values("Noor", "works_for")) == (["Tern"], ["Ada"])
    assert space.values("Noor", "works_for", valid_at="2021", known_at=before["change"]["recorded_at"]) == ["Tern"]


def test_a_space_keeps_the_vocabulary_entry_that_it_first_used(space, monkeypatch):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"))
    monkeypatch.setitem(predicates.vocabulary(), "lives_in", predicates.Meaning("lives_in", "vocabulary", "many"))
    space.say(claim("Mira", "lives_in", "Lima", "2024"))
    assert space.values("Mira") == ["Lima"]
    assert [(each["name"], each["cardinality"]) for each in space.find_predicates()["items"]] == [("lives_in", "one")]


def test_an_undeclared_predicate_opens_one_conflict_that_names_its_cure(space):
    alone = space.say(claim("Rig", "zq_tested_with", "Pump A", "2021"))
    [conflict] = space.say(claim("Rig", "zq_tested_with", "Pump B", "2022"))["conflicts"]
    assert "PUT /predicates/zq_tested_with" in conflict["settle"]
    assert space.say(claim("Rig", "zq_tested_with", "Pump C", "2023"))["conflicts"] == []
    assert [item["conflicts"] for item in space.find_knowledge()["items"]] == [[conflict["id"]]] * 3
    assert [item["contested"] for item in space.find_knowledge(known_at=alone["change"]["recorded_at"])["items"]] == [
        False
    ]
    space.declare_predicate(name="zq_tested_with", cardinality="many")
    assert [item["contested"] for item in space.find_knowledge()["items"]] == [False] * 3
    assert space.find_conflicts()["items"] == []
    assert [each["id"] for each in space.find_conflicts(status="settled")["items"]] == [conflict["id"]]


def test_a_claim_can_declare_its_predicate(space):
    space.say(claim("Rig", "zq_mode", "Idle", "2021"))
    space.say(claim("Rig", "zq_mode", "Busy", "2022", cardinality="one"))
    assert space.values("Rig") == ["Busy"]
    with pytest.raises(Invalid, match=r"claims\[1\].cardinality"):
        space.say(claim("Rig", "zq_mode", "A", cardinality="one"), claim("Rig", "zq_mode", "B", cardinality="many"))


def test_an_opposite_closes_the_other_until_it_is_retracted(space):
    space.say(claim("Ines", "enjoys", "Rowing", "2020"), claim("Ines", "likes", "Chess", "2020"))
    reply = space.say(claim("Ines", "dislikes", "Rowing", "2023"))
    assert [(item["text"], item["period"]) for item in reply["closed"]] == [("Ines likes Rowing", "2020 to 2023")]
    assert space.values("Ines", "likes") == ["Chess"]
    space.retract(ids=reply["ids"])
    assert space.values("Ines", "likes") == ["Chess", "Rowing"]
