"""Recall by keywords and the graph, which needs no model. tests/test_vectors.py has the rest."""

import pytest

from kg import dates, instants
from kg import text as analysis
from kg.errors import Invalid
from kg.recall.feed import catch_up
from kg.recall.index import SpaceIndex
from tests.support import claim


def texts(space, query, **fields):
    return [hit["text"] for hit in space.recall(query=query, **fields)["items"] if hit["type"] != "entity"]


def test_only_the_plan_that_held_is_recalled(space):
    basic = space.say(claim("Acme", "plan", "Basic", "2020"))
    space.say(claim("Acme", "plan", "Pro", "2024"))
    assert texts(space, "Which plan is Acme on?") == ["Acme plan Pro"]
    assert texts(space, "Acme's plan", valid_at="2022") == ["Acme plan Basic"]
    assert texts(space, "Acme's plan", known_at=basic["change"]["recorded_at"]) == ["Acme plan Basic"]
    hits = space.recall(query="plan", include_closed=True)["items"]
    assert [(hit["status"], hit["period"]) for hit in hits] == [("current", "since 2024"), ("closed", "2020 to 2024")]


def test_each_of_eighty_versions_is_recalled_as_of_its_time(space):
    years = range(1940, 2020)
    space.say(*(claim("Gauge", "status", None, str(year), value=year) for year in years))
    assert [texts(space, "gauge status", valid_at=f"{year}-06") for year in years] == [
        [f"Gauge status {y}"] for y in years
    ]


def test_a_word_within_unspaced_text_is_found(space):
    space.add_memories(memories=[{"text": "仓库周五盘点"}, {"text": "周一开会"}, {"text": "Le café ouvre."}])
    assert (texts(space, "盘点"), texts(space, "CAFE")) == (["仓库周五盘点"], ["Le café ouvre."])


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("_", ["x_y"]),
        ("AND", ["Salt and rye"]),
        ("a/b (c++)", ["We like C++"]),
        ("<|endoftext|>", []),
        ('"*', []),
        ("\0", []),
    ],
)
def test_a_query_is_words_and_never_syntax(space, query, found):
    space.add_memories(memories=[{"text": text} for text in ("x_y", "Salt and rye", "We like C++", "We like C")])
    assert texts(space, query) == found
    assert space.build_context(query=query)["tokens"] >= 0


@pytest.mark.parametrize(
    ("query", "period"),
    [
        ("Did we order part 4410 in June?", ("2024-06-01", "2024-07-01")),
        ("last March", ("2024-03-01", "2024-04-01")),
        ("two weeks ago", ("2025-02-23", "2025-03-02")),
        ("on 3rd of May, 2021", ("2021-05-03", "2021-05-04")),
        ("on Oct 13, 2023?", ("2023-10-13", "2023-10-14")),
        ("what was it in 2019", ("2019-01-01", "2020-01-01")),
        ("before 2019", ("0001-01-01", "2019-01-01")),
        ("last Friday", ("2025-03-07", "2025-03-08")),
        ("last weekend", ("2025-03-08", "2025-03-10")),
        ("yesterday", ("2025-03-11", "2025-03-12")),
        ("May I have part 2020?", None),
        ("in 9999", None),
        ("a buffer size of 2048", None),
        ("between 2019 and 2020", ("2019-01-01", "2021-01-01")),
    ],
)
def test_a_date_in_a_query_is_read_from_the_reference_time(query, period):
    found = dates.period_in(query, instants.parse("2025-03-12T10:00", "UTC", "").instant, "UTC")
    assert (found and tuple(instants.iso(each)[:10] for each in found[1:])) == period


def test_a_date_in_the_query_admits_what_held_then_and_says_so(space):
    space.say(
        *(
            claim("Mira", "lives_in", city, year)
            for city, year in (("Pune", "2010"), ("Oslo", "2020"), ("Lima", "2024"))
        )
    )
    reply = space.recall(query="Where did Mira live in March 2021?", types=["knowledge"])
    assert [(hit["object"], hit["status"]) for hit in reply["items"]] == [("Oslo", "closed"), ("Lima", "current")]
    assert (reply["query_period"]["valid_from"], "march 2021" in reply["notices"][0]) == ("2021-03-01T00:00:00Z", True)
    assert texts(space, "Where did Mira live in March 2021?", valid_at="2025") == ["Mira lives in Lima"]


def test_filters_apply_before_ranking(space):
    space.add_memories(memories=[{"text": f"Kettle kettle number {n}"} for n in range(300)])
    fields = {"kind": "issue", "tags": ["a", "b"], "confidence": 0.5, "metadata": {"floor": 2}}
    written = space.remember("Somebody said at length that the old kettle upstairs leaks.", **fields)
    space.add_events(events=[{"text": "The kettle, again, alas.", "session": "s"}])
    for wanted in ({"kind": "issue"}, {"tags": ["b", "a"]}, {"metadata": {"floor": 2.0}}):
        assert [text[:8] for text in texts(space, "kettle", **wanted)] == ["Somebody"]
    assert (
        texts(space, "kettle", session="s") == texts(space, "kettle", types=["event"]) == ["The kettle, again, alas."]
    )
    assert texts(space, "leaks", min_confidence=0.6) == texts(space, "kettle", session="none") == []
    space.amend(ids=written["ids"], tags=["c"])
    assert [len(texts(space, "kettle", tags=[tag])) for tag in "ac"] == [0, 1]
    assert len(texts(space, "kettle", tags=["a"], known_at=written["change"]["recorded_at"])) == 1


def test_the_graph_brings_facts_that_share_no_word_even_by_a_misspelt_name(space):
    space.say(claim("Beatrice", "works_at", "Corvo", "2020"), claim("Corvo", "located_in", "Turin", "2020"))
    space.say(claim("Beatrice", "owns", "Tern", "2010", "2012"), claim("Tern", "located_in", "Oslo", "2000"))
    reply = space.recall(query="Tell me of Beatirce", types=["knowledge"])
    assert [hit["text"] for hit in reply["items"]] == ["Beatrice works at Corvo", "Corvo located in Turin"]
    assert "2 hops" in reply["items"][1]["why"][0]
    assert "'Beatirce' was read as 'Beatrice'." in reply["notices"]


def test_in_a_conflict_the_newer_ranks_first_and_both_are_marked(space):
    space.say(claim("Rig", "zq_uses", "Blue pump", "2020"), claim("Rig", "zq_uses", "Valve", "2022"))
    hits = space.recall(query="Rig blue pump", types=["knowledge"])["items"]
    assert [(hit["object"], hit["contested"]) for hit in hits] == [("Valve", True), ("Blue pump", True)]


def test_an_event_has_its_date_and_speaker_and_is_marked_once_its_claims_close(space):
    space.add_events(
        events=[{"id": "e", "text": "I live in Oslo.", "author": "Mira", "occurred_at": "2020-05-01T09:00+02:00"}]
    )
    space.say(claim("Mira", "lives_in", "Oslo", sources=["e"]))
    space.say(claim("Mira", "lives_in", "Lima", "2024"))
    for valid_at, status in (("2021", "current"), (None, "outdated")):
        [hit] = space.recall(query="Oslo", types=["event"], compact=True, valid_at=valid_at)["items"]
        assert (hit["id"], hit["author"], hit["when"], hit["status"]) == ("e", "Mira", "2020-05-01 09:00+02:00", status)
    space.retract(ids=["e"])
    assert texts(space, "Oslo", types=["event"]) == []


def test_the_end_of_a_long_text_is_found_under_the_events_own_id(space):
    text = "All is quiet on the river. " * 2000 + "The password hint is marzipan."
    space.add_events(events=[{"id": "long", "text": text}, {"text": ""}])
    [hit] = space.recall(query="marzipan")["items"]
    assert (hit["id"], hit["text"], hit["excerpt"].endswith("marzipan."), len(hit["excerpt"]) < 1000) == (
        "long",
        text,
        True,
        True,
    )
    assert "".join(text[start:end] for start, end in analysis.chunks(text)) == text


def test_repeats_do_not_fill_the_list_and_importance_breaks_ties(space):
    space.add_memories(
        memories=[{"text": "The boiler is old."}] * 20 + [{"text": "We may replace the boiler in spring."}]
    )
    assert len(set(texts(space, "boiler", limit=2))) == 2
    space.add_memories(
        memories=[{"text": f"Gate {name}", "importance": share} for name, share in (("red", 0.9), ("tan", 0.1))]
    )
    assert texts(space, "gate") == ["Gate red", "Gate tan"]


def test_the_reply_says_whether_the_store_seems_to_answer(space):
    assert not space.recall(query="Anything?")["answerable"]
    space.add_memories(memories=[{"text": text} for text in ("The boiler was serviced.", "Rain.", "Bo likes tea.")])
    assert space.recall(query="Was the boiler serviced?")["answerable"]
    assert not space.recall(query="Which submarine torpedoed the boiler factory?")["answerable"]


def test_a_batch_reads_one_snapshot_and_groups_by_session(space):
    space.add_events(events=[{"id": name, "text": f"Kettle {name}", "session": name[0]} for name in ("a1", "a2", "b1")])
    reply = space.recall_batch(
        searches=[{"query": "kettle a1", "group_by": "session"}, {"query": "b1"}], ids=["a2", "zz"]
    )
    assert reply["results"][0]["groups"] == [{"session": "a", "ids": ["a1", "a2"]}, {"session": "b", "ids": ["b1"]}]
    assert ([item["id"] for item in reply["items"]], reply["missing"]) == (["a2"], ["zz"])
    with pytest.raises(Invalid, match="facts_only"):
        space.recall(query="kettle", preset="nonesuch")


def test_an_index_read_from_the_graph_equals_one_that_was_told_of_each_write(space):
    space.recall(query="start")
    ids = space.say(claim("Mira", "lives_in", "Oslo", "2020"), claim("M.", "lives_in", "Lima", "2022"))["ids"]
    space.add_events(events=[{"id": "e", "text": "Hello."}])
    space.amend(ids=ids, importance=0.9)
    space.merge(entity="M.", into="Mira")
    space.retract(ids=["e"])
    head = space.engine.head(space.name)
    told, read = space.engine.recall.index(head), SpaceIndex(space.name, head.birth, 0)
    catch_up(read, space.engine.store.read, head.seq)
    names = ("valid_from", "valid_to", "recorded_from", "recorded_to", "importance")
    rows = [
        sorted(zip(each.ids, *(each.entries[name].tolist() for name in names), strict=True)) for each in (told, read)
    ]
    assert rows[0] == rows[1] != []


def test_the_command_recalls_and_packs(kg):
    kg("add", "Mira", "lives_in", "Oslo", "--from", "2020")
    assert "Mira lives in Oslo  since 2020" in kg("recall", "where", "does", "Mira", "live").stdout
    assert '"Mira lives in Oslo" (since 2020)' in kg("context", "--max-tokens", "200").stdout


def test_a_memory_is_marked_once_what_was_drawn_from_it_has_closed(space):
    space.say(
        claim("Mira", "lives_in", "Oslo", "2020", sources=space.remember("Home is Oslo.", valid_from="2020")["ids"])
    )
    space.say(claim("Mira", "lives_in", "Lima", "2024"))
    assert [space.recall(query="home", valid_at=year)["items"][0]["status"] for year in ("2021", "2025")] == [
        "current",
        "outdated",
    ]
    assert "PARTLY OUTDATED" in space.build_context()["text"]


def test_a_name_recorded_later_does_not_show_as_known_before(space):
    before = space.remember("Lunch.")["change"]["recorded_at"]
    space.say(claim("Zebulon", "likes", "Tea"))
    assert "Zebulon" not in str(space.recall(query="Zebulom lunch", known_at=before))


def test_knowing_the_person_is_not_knowing_the_answer(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"))
    assert [space.recall(query=query)["answerable"] for query in ("Mira's phone number", "Where does Mira live?")] == [
        False,
        True,
    ]


def test_a_hit_from_the_index_is_the_item_that_the_graph_gives(space):
    first = space.say(
        claim("M.", "lives_in", "Oslo", "2020", "2030"), claim("M.", "salary", value={"a": 1.5}, tags=["pay"])
    )
    changes = [first, space.say(claim("Mira", "lives_in", "Lima", "2024")), space.amend(ids=first["ids"], pinned=True)]
    changes.append(space.merge(entity="M.", into="Mira"))
    for known_at in (each["change"]["recorded_at"] for each in changes):
        reply = space.recall(query="Mira lives salary Oslo", known_at=known_at, include_closed=True)
        assert {hit["type"] for hit in reply["items"]} == {"knowledge", "entity"}
        for hit in reply["items"]:
            assert (
                space.get_item(id=hit["id"], valid_at=reply["valid_at"], known_at=known_at)["item"].items()
                <= hit.items()
            )


def test_of_two_equally_rare_names_prose_about_the_first_leads(space):
    names = ["Anka", "Bodo"]
    space.say(*(claim(name, "likes", "Tea") for name in names))
    space.add_events(events=[{"text": f"{name} waved."} for name in names], interpret=False)
    for one, other in (names, names[::-1]):
        assert texts(space, f"{one} or {other}", types=["event"])[0] == f"{one} waved."
