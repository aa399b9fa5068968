"""Hubs, long slots and diamonds. These count the rows that leave the store; benchmarks/ has the times."""

from contextlib import contextmanager

import pytest

from kg.reading import lineage, walks
from tests.support import Space, claim

SPOKES = 3000


@contextmanager
def counting_rows(space):
    store, counts = space.engine.store, []

    def counted(rows):
        counts.append(len(rows))
        return rows

    read_text, write_text = store.read_text, store.write_text
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store, "read_text", lambda *query: counted(read_text(*query)))
        patch.setattr(
            store, "write_text", lambda work: write_text(lambda run: work(lambda *query: counted(run(*query))))
        )
        yield counts


@pytest.fixture(scope="module")
def hub(engine):
    space = Space(engine)
    for first in range(0, SPOKES, 1000):
        space.say(*(claim("Hub", "zq_links", f"Spoke {n}", "2020") for n in range(first, first + 1000)))
    space.say(claim("Spoke 7", "knows", "Outsider", "2020"))
    return space


def test_a_page_of_a_hub_reads_only_a_page(hub):
    with counting_rows(hub) as counts:
        assert len(hub.find_knowledge(subject="Hub", limit=10)["items"]) == 10
        assert len(hub.get_neighbourhood(entity="Spoke 1", depth=3, limit=10)["items"]) == 10
        assert len(hub.get_profile(entity="Hub", limit=10)["facts"]["items"]) == 10
    assert sum(counts) < 100


def test_paging_a_hubs_neighbourhood_gives_every_edge_once(hub):
    edges = [item["id"] for item in hub.all_pages("get_neighbourhood", entity="Spoke 1", depth=3, limit=1000)]
    assert len(edges) == len(set(edges)) == SPOKES + 1


def test_a_path_crosses_a_hub_without_listing_it(hub):
    with counting_rows(hub) as counts:
        [path] = hub.find_paths(source="Spoke 1", target="Outsider")["items"]
    assert path["entities"] == ["Spoke 1", "Hub", "Spoke 7", "Outsider"]
    assert sum(counts) < SPOKES / 2


def test_a_walk_that_meets_its_limit_says_so(hub, monkeypatch):
    monkeypatch.setattr(walks, "MOST_EDGES", 0)
    assert hub.find_paths(source="Spoke 1", target="Outsider")["truncated"]
    page = {"next": None}
    for _ in range(SPOKES // 1000):
        page = hub.get_neighbourhood(entity="Hub", depth=2, limit=1000, cursor=page["next"])
    assert (page["next"], page["truncated"]) == (None, True)


def test_paths_and_lineage_that_meet_their_limits_say_so(space, monkeypatch):
    sides = [claim(end, "knows", f"Friend {n}", "2020") for end in ("Mira", "Bo") for n in range(3)]
    [root] = space.add_events(events=[{"text": "Old friends."}])["ids"]
    space.say(*(each | {"sources": [root]} for each in sides))

    def truncated():
        replies = space.find_paths(source="Mira", target="Bo"), space.get_lineage(id=root, direction="derived")
        return [each["truncated"] for each in replies]

    assert truncated() == [False, False]
    monkeypatch.setattr(walks, "MOST_PATHS", 2)
    monkeypatch.setattr(lineage, "MOST_NODES", 2)
    assert truncated() == [True, True]


def test_a_write_to_a_hub_does_not_read_the_hub(hub):
    with counting_rows(hub) as counts:
        [opened] = hub.say(claim("Hub", "zq_links", "Latecomer", "2021"), dry_run=True)["opened"]
    assert opened["contested"]
    assert sum(counts) < 100


@pytest.mark.parametrize(("start", "closed"), [("3000", "2999 to 3000"), ("2000-06", "2000 to 2000-06")])
def test_a_write_to_a_long_slot_reads_only_the_stretch_around_it(space, start, closed):
    for first in (1000, 2000):
        space.say(*(claim("Gauge", "status", None, str(year), value=year) for year in range(first, first + 1000)))
    with counting_rows(space) as counts:
        reply = space.say(claim("Gauge", "status", None, start, value="new"))
    assert [item["period"] for item in reply["closed"]] == [closed]
    assert sum(counts) < 150


def test_a_diff_and_an_as_of_read_in_a_long_history_agree_with_the_timeline(space):
    space.say(*(claim(f"Meter {n % 7}", "status", f"Level {n % 5}", str(1700 + n)) for n in range(300)))
    space.say(
        claim("Meter 0", "status", "Level 9", "1850", "1851"), claim("Meter 0", "status", "Level 9", "1600", "1601")
    )
    timeline = space.all_pages("get_timeline", "items")

    def holding(year):
        return [each for each in timeline if each["valid_from"][:4] <= year < (each["valid_to"] or "9999")[:4]]

    for year in ("1599", "1600", "1601", "1700", "1849", "1850", "1851", "2020"):
        found = space.find_knowledge(subject="Meter 0", predicate="status", valid_at=year)["items"]
        assert found == [each for each in holding(year) if each["subject"] == "Meter 0"]
    before, after = ({each["text"] for each in holding(year)} for year in ("1760", "1901"))
    differences = space.all_pages("get_diff", "items", from_valid_at="1760", valid_at="1901", limit=1)
    assert sorted(each["item"]["text"] for each in differences) == sorted(before ^ after) != []


def test_lineage_through_forty_diamonds_visits_each_node_once(space):
    layer = space.add_events(events=[{"text": "The root."}])["ids"]
    [root] = layer
    for depth in range(40):
        layer = space.add_memories(memories=[{"text": f"{depth} {side}", "sources": layer} for side in "ab"])["ids"]
    whole = space.get_lineage(id=layer[0], depth=100)
    assert (len(whole["nodes"]), whole["nodes"][-1]["id"], whole["truncated"]) == (81, root, False)
    paged = space.all_pages("get_lineage", "edges", id=layer[0], depth=100, limit=30)
    assert sorted(map(str, paged)) == sorted(map(str, whole["edges"]))
    assert space.get_lineage(id=root, direction="derived", depth=3)["truncated"]
