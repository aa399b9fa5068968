import pytest

from kg import instants
from kg.errors import Clash, Invalid, NotFound
from tests.support import Space, claim


def brief(items):
    return [(item["object"] or item["value"], item["period"]) for item in items]


def test_a_write_reply_shows_what_opened_and_what_closed(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"))
    reply = space.say(claim("Mira", "lives_in", "Lima", "2024-02"))
    assert reply["change"]["seq"] == 2
    assert brief(reply["opened"]) == [("Lima", "since 2024-02")]
    assert brief(reply["closed"]) == [("Oslo", "2020 to 2024-02")]
    assert reply["conflicts"] == []


def test_restating_adds_support_and_no_version(space):
    first = space.say(claim("Mira", "lives_in", "Oslo", "2020"))
    second = space.say(claim("mira", "livesIn", "OSLO", "2022", text="She is still in Oslo.", tags=["call"]))
    assert first["ids"] != second["ids"]
    assert second["opened"] == second["closed"] == []
    [version] = space.get_history(subject="Mira")["items"]
    assert (version["text"], version["tags"]) == ("She is still in Oslo.", ["call"])
    supporters = {edge["to"] for edge in space.get_lineage(id=version["id"])["edges"] if edge["type"] == "SUPPORTED_BY"}
    assert supporters == {*first["ids"], *second["ids"]}


@pytest.mark.parametrize(
    "value", [0, False, "", [], {}, 1.5, 2**62, "#1:0", "$x", 'a\0"😀\\', {"a": [1, None, {"b": True}]}]
)
def test_a_literal_comes_back_with_its_json_type(space, value):
    space.say(claim("Rig", "reading", value=value))
    [item] = space.find_knowledge(subject="Rig")["items"]
    assert (item["value"], type(item["value"]), item["object"]) == (value, type(value), None)


def test_text_that_looks_like_cypher_is_only_text(space):
    name = '"}) DETACH DELETE n // @in_view $space'
    space.say(claim(name, "a`b'c/ü", "Łódź 東京", "2020"))
    assert space.values(name, "a`b'c/ü") == ["Łódź 東京"]


def test_knowledge_is_found_by_any_of_subject_predicate_and_object(space):
    space.say(
        claim("Ada", "works_at", "Corvo", "2020"),
        claim("Bo", "works_at", "Tern", "2020"),
        claim("Ada", "likes", "Tern", "2020"),
    )

    def texts(**filters):
        return sorted(item["text"] for item in space.all_pages("find_knowledge", limit=1, **filters))

    assert texts() == ["Ada likes Tern", "Ada works at Corvo", "Bo works at Tern"]
    assert texts(predicate="works_at") == ["Ada works at Corvo", "Bo works at Tern"]
    assert texts(object="Tern") == ["Ada likes Tern", "Bo works at Tern"]
    assert texts(subject="Ada", object="Tern") == ["Ada likes Tern"]
    assert texts(predicate="works_at", object="Tern") == ["Bo works at Tern"]
    assert texts(subject="Nobody") == []


def test_all_pages_show_the_state_at_the_first(space):
    space.say(*(claim("Ada", "likes", f"Thing {n}", "2020") for n in range(5)))
    first = space.find_knowledge(subject="Ada", limit=3)
    space.say(claim("Ada", "likes", None, None, "2021", mode="end"))
    second = space.find_knowledge(subject="Ada", limit=3, cursor=first["next"])
    assert len(first["items"] + second["items"]) == 5
    assert (second["known_at"], second["next"]) == (first["known_at"], None)


def test_a_past_answer_does_not_show_that_it_was_replaced_later(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"))
    before = space.find_knowledge(subject="Mira", known_at="2999")
    space.say(claim("Mira", "lives_in", "Lima", "2024"))
    assert space.find_knowledge(subject="Mira", valid_at=before["valid_at"], known_at=before["known_at"]) == before


def test_an_empty_space_stays_empty_as_known_then(space):
    before = space.find_knowledge()
    space.say(claim("Mira", "lives_in", "Oslo", "2020"), recorded_at="1990")
    assert space.find_knowledge(valid_at=before["valid_at"], known_at=before["known_at"]) == before


def test_record_time_goes_forward_when_the_clock_steps_back(space, monkeypatch):
    times = iter(range(2 * 10**15, 0, -(10**9)))
    monkeypatch.setattr(space.engine, "clock", lambda: next(times))
    replies = [space.say(claim("Gate", "status", value=n)) for n in range(3)]
    first, *later = (instants.parse(each["change"]["recorded_at"], "UTC", "").instant for each in replies)
    assert later == [first + 1, first + 2]
    assert space.values("Gate") == [2]


def test_an_earlier_record_time_is_marked_and_cannot_rewrite_the_past(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"), recorded_at="2021")
    [change] = space.find_changes()["items"]
    assert change["recorded_at"] == "2021-01-01T00:00:00Z" < change["imported_at"]
    for refused in ("2020", "2999"):
        with pytest.raises(Invalid, match="recorded_at"):
            space.say(claim("Mira", "lives_in", "Lima", "2020"), recorded_at=refused)


def test_times_without_an_offset_are_in_the_spaces_zone(engine):
    space = Space(engine, time_zone="Asia/Tokyo")
    [item] = space.say(claim("Mira", "lives_in", "Kyoto", "2024-03-02"))["opened"]
    assert (item["valid_from"], item["period"]) == ("2024-03-01T15:00:00Z", "since 2024-03-02")
    assert space.values("Mira", valid_at="2024-03-02T00:00") == ["Kyoto"]
    assert space.put_space()["time_zone"] == "Asia/Tokyo"


def test_the_first_and_last_years_can_be_stored(space):
    space.say(claim("Sun", "zq_shines_on", "Earth", "0001", "9999-12-31T23:59:59.999999Z"))
    space.say(claim("Sun", "zq_shines_on", "Mars", "0001"))
    assert [space.values("Sun", valid_at=year) for year in ("0001", "9999")] == [["Earth", "Mars"]] * 2


def test_an_undated_claim_starts_when_its_source_occurred(space):
    space.add_events(events=[{"id": "e1", "text": "I moved.", "occurred_at": "2021-11-10T08:00:00+01:00"}])
    memory = space.remember("Mira has a new flat.", sources=["e1"])
    [fact] = space.say(claim("Mira", "lives_in", "Lima", sources=[memory["opened"][0]["id"]]))["opened"]
    assert fact["valid_from"] == "2021-11-10T07:00:00Z"


@pytest.mark.parametrize(
    ("bad", "field", "hint"),
    [
        (claim("A", "p", "B", None, "2020"), "valid_to", "mode end"),
        (claim("A", "p", "B", "2021", "2020"), "valid_to", "before valid_from"),
        (claim("A", "p", "B", mode="end"), "valid_to", "required"),
        (claim("A", "p", "B", "2019", "2020", mode="end"), "valid_from", "mode observe"),
        (claim("A", "p", "B", mode="correct"), "valid_from", "required"),
        (claim("A", "p", mode="void"), "valid_from", "required"),
        (claim("A", "p"), "object", "value"),
        (claim("A", "p", "B", value=1), "value", "not both"),
        (claim("A", "p", "B", sources=["nothing"]), "sources", "not an id"),
        (claim("A", "employs", None, None, "2020", mode="end"), "object", "works_at"),
        (claim(" ", "p", "B"), "subject", "blank"),
        (claim("A", "--", "B"), "predicate", "lives_in"),
        (claim("A", "p", "B", confidence=2), "confidence", "1"),
        (claim("A", "p", "B", mode="delete"), "mode", "observe"),
        (claim("A", "p", "B", valid_untill="2020"), "valid_untill", "valid_to"),
        (claim({"nme": "A"}, "p", "B"), "subject.nme", "name"),
        (claim("A", "p", value=float("nan")), "value", "finite"),
    ],
)
def test_a_bad_claim_is_named_and_nothing_of_its_request_is_stored(space, bad, field, hint):
    with pytest.raises(Invalid) as refusal:
        space.say(claim("Mira", "lives_in", "Oslo", "2020"), bad)
    [fault] = refusal.value.faults
    assert fault.field == f"claims[1].{field}"
    assert hint in fault.message
    assert space.get_space()["seq"] == 0
    assert space.find_entities()["items"] == space.find_predicates()["items"] == []


def test_a_dry_run_shows_the_outcome_and_stores_nothing(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"))
    assert brief(space.say(claim("Mira", "lives_in", "Lima", "2024"), dry_run=True)["closed"]) == [
        ("Oslo", "2020 to 2024")
    ]
    assert (space.values("Mira"), space.get_space()["seq"]) == (["Oslo"], 1)


def test_a_write_can_require_that_the_space_has_not_changed(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"), if_seq=0)
    with pytest.raises(Clash, match="at change 1"):
        space.say(claim("Mira", "lives_in", "Lima", "2024"), if_seq=0)
    assert space.values("Mira") == ["Oslo"]


def test_a_repeated_request_gives_its_first_reply_whatever_happened_since(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020", "2030"))
    request = {"claims": [claim("Mira", "lives_in", "Lima", "2024")], "idempotency_key": "move", "if_seq": 1}
    first = space.add_knowledge(**request)
    assert first["opened"] and first["closed"] and first["conflicts"]
    space.retract(ids=first["ids"])
    assert space.add_knowledge(**request) == first
    assert space.get_space()["seq"] == 3


def test_correcting_a_version_replaces_its_value_over_its_period_alone(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020", tags=["home"]), claim("Mira", "lives_in", "Lima", "2024"))
    [wrong] = space.find_knowledge(subject="Mira", valid_at="2021")["items"]
    [right] = space.correct(id=wrong["id"], object="Bergen")["opened"]
    assert right["tags"] == ["home"]
    assert brief(space.get_timeline(subject="Mira")["items"]) == [("Bergen", "2020 to 2024"), ("Lima", "since 2024")]
    with pytest.raises(Clash, match="corrected"):
        space.correct(id=wrong["id"], object="Bodø")


def test_a_claims_id_finds_it_and_its_versions(space):
    written = space.say(claim("Mira", "lives_in", "Oslo", "2020"), reason="her profile")
    [claim_id] = written["ids"]
    found = space.get_item(id=claim_id)
    assert (found["item"]["object"], found["holds"], found["versions"]) == ("Oslo", True, written["opened"])
    assert not space.get_item(id=claim_id, valid_at="2019")["holds"]
    assert not space.get_item(id=written["opened"][0]["id"], valid_at="2019")["holds"]
    space.retract(ids=[claim_id], reason="another Mira")
    assert space.get_item(id=claim_id)["item"]["retracted_in"] == 2
    assert space.get_item(id=claim_id, valid_at=found["valid_at"], known_at=found["known_at"]) == found
    assert [change["reason"] for change in space.get_lineage(id=claim_id)["changes"]] == ["her profile", "another Mira"]
    with pytest.raises(NotFound):
        space.get_item(id=claim_id, known_at="2020")


def test_the_change_feed_names_who_did_what_in_either_order(space):
    for n in range(40):
        written = space.say(claim("Gate", "status", value=n), actor="keeper", reason=f"round {n}")
    assert [each["seq"] for each in space.all_pages("find_changes", limit=7, after=2)] == list(range(3, 41))
    newest = space.all_pages("find_changes", limit=7, order="newest")
    assert [each["seq"] for each in newest] == list(range(40, 0, -1))
    wanted = {"key": "admin", "actor": "keeper", "cause": "caller", "reason": "round 39", "ids": written["ids"]}
    assert wanted.items() <= newest[0].items()
    assert len(space.find_changes(known_at=newest[-3]["recorded_at"])["items"]) == 3
