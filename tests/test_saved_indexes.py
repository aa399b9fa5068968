"""A search index from one stop of the embedded store to the next start."""

import pickle
import shutil

import pytest

from kg.recall import feed, saved
from tests.support import claim
from tests.test_erasure import files_holding
from tests.test_vectors import PETS, endpoint, first, opened, settled  # noqa: F401

QUESTIONS = [
    {"query": "Where does Mira live?", "valid_at": "2021"},
    {"query": "Does Mira Holm like the sofa?", "valid_at": "2999"},
    {"query": "kettle", "tags": ["kitchen"], "valid_at": "2999"},
    {"query": "Who said hello?", "session": "one", "valid_at": "2999"},
]


@pytest.fixture(autouse=True)
def changes_read(monkeypatch):
    """From which change each reading of the graph into an index began."""
    starts, catch_up = [], feed.catch_up

    def noting(index, run, seq):
        starts.extend([index.seq] * (index.seq < seq))
        catch_up(index, run, seq)

    monkeypatch.setattr(saved, "FEWEST_ROWS", 0)
    monkeypatch.setattr(feed, "catch_up", noting)
    return starts


def without_model(data):
    return opened(data, embedding_model="off")


def hits(space):
    return [[(hit["id"], hit["why"]) for hit in space.recall(**each)["items"]] for each in QUESTIONS]


def fill(space):
    space.say(claim("Mira Holm", "lives_in", "Oslo", "2020"), claim("Mira Holm", "lives_in", "Lima", "2024"))
    space.add_events(events=[{"text": "Hello there.", "session": "one", "author": "Bo"}])
    space.add_memories(memories=PETS)
    return space.remember("The violet kettle leaks.", tags=["kitchen"])["ids"]


def test_a_saved_index_answers_as_before_and_reads_only_later_changes(tmp_path, changes_read):
    with without_model(tmp_path) as space:
        fill(space)
        before, seq = hits(space), space.engine.head(space.name).seq
    assert all(before)
    changes_read.clear()
    with without_model(tmp_path) as space:
        assert (hits(space), changes_read) == (before, [])
    with without_model(tmp_path) as space:
        space.remember("The boiler hums.")
    with without_model(tmp_path) as space:
        assert (first(space, "boiler"), changes_read) == (["The boiler hums."], [seq])


def test_an_erasure_takes_the_saved_index_with_it(tmp_path):
    with without_model(tmp_path) as space:
        ids = fill(space)
        hits(space)
    assert files_holding(tmp_path / "indexes", "violet")
    with without_model(tmp_path) as space:
        space.erase(ids=ids, dry_run=False)
        assert files_holding(tmp_path / "indexes", "violet") == first(space, "kettle") == []
    assert files_holding(tmp_path, "violet") == []


def test_the_index_of_another_history_is_not_used(tmp_path):
    with without_model(tmp_path / "one") as space:
        fill(space)
    shutil.copytree(tmp_path / "one", tmp_path / "other")
    for folder, text in (("one", "The boiler hums."), ("other", "The boiler is off.")):
        with without_model(tmp_path / folder) as space:
            space.remember(text)
            hits(space)
    shutil.copytree(tmp_path / "one/indexes", tmp_path / "other/indexes", dirs_exist_ok=True)
    with without_model(tmp_path / "other") as space:
        assert (first(space, "hums"), first(space, "boiler")) == ([], ["The boiler is off."])


def test_saved_vectors_are_used_only_with_the_model_that_made_them(endpoint, tmp_path, changes_read):  # noqa: F811
    for number, (size, built) in enumerate((("8", True), ("8", False), ("12", True))):
        changes_read.clear()
        with opened(tmp_path, **endpoint.settings | {"embedding_model": size}) as space:
            if number == 0:
                fill(space)
            settled(space)
            assert (first(space, "dog"), 0 in changes_read) == ([PETS[0]["text"]], built)


def test_an_index_is_not_used_after_an_upgrade_under_the_running_server(tmp_path, monkeypatch, changes_read):
    with without_model(tmp_path) as space:
        fill(space)
        before = hits(space)
        monkeypatch.setattr(saved, "_code", lambda: "newer")
    changes_read.clear()
    with without_model(tmp_path) as space:
        assert (hits(space), changes_read) == (before, [0])


@pytest.mark.parametrize("damage", ["cut short", "a command"])
def test_a_damaged_file_is_passed_over(tmp_path, damage):
    class Command:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with without_model(tmp_path) as space:
        fill(space)
        before = hits(space)
    [file] = (tmp_path / "indexes").iterdir()
    file.write_bytes(file.read_bytes()[:-500] if damage == "cut short" else pickle.dumps(Command()))
    with without_model(tmp_path) as space:
        assert hits(space) == before
    assert not (tmp_path / "ran").exists()
