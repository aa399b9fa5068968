"""What every store must do. The other tests that take `space` run on both as well."""

import re
from pathlib import Path

import pytest

from kg.errors import Invalid, NewerFormat, Unavailable
from kg.settings import Settings
from kg.stores import migrations
from tests.support import claim

ROOT = Path(__file__).parent.parent


def test_a_failed_transaction_leaves_nothing(space):
    def work(run):
        run("admin/put_space", space=space.name, new={}, settings={"time_zone": "Asia/Tokyo"})
        raise KeyError

    with pytest.raises(KeyError):
        space.engine.store.write(work)
    assert space.get_space()["time_zone"] == "UTC"


def test_a_statement_that_returns_nothing_can_still_fail_its_transaction(space):
    store, name = space.engine.store, {"name": space.name}
    move = "MATCH (s:Space {name: $name}) SET s.time_zone = 'Asia/Tokyo'"

    def raising(run):
        run(move, name)
        raise KeyError

    with pytest.raises(KeyError):
        store.write_text(raising)
    with pytest.raises(Exception, match=r"(?i)already exists|duplicate"):
        store.write_text(lambda run: [run(each, name) for each in (move, "CREATE (:Space {name: $name})", move)])
    for _ in range(3):
        store.write_text(lambda run: run("MATCH (s:Space {name: $name}) SET s.lock = true", name))
        assert space.get_space()["time_zone"] == "UTC"


def test_a_store_of_a_newer_format_is_refused(engine):
    with pytest.raises(NewerFormat, match="upgrade"):
        migrations.migrate(engine.store, migrations.MIGRATIONS[:-1])


def test_only_the_missing_migrations_run_and_a_failed_one_runs_again(tmp_path):
    store, ran = Settings(tmp_path).open_store(), []
    migrations.migrate(store)

    def fail(store):
        raise OSError

    with pytest.raises(OSError):
        migrations.migrate(store, [*migrations.MIGRATIONS, lambda store: ran.append("a"), fail])
    for _ in range(2):
        migrations.migrate(store, [*migrations.MIGRATIONS, fail, lambda store: ran.append("b")])
    store.close()
    assert ran == ["a", "b"]


def test_one_process_owns_an_embedded_store_and_it_syncs_each_commit(tmp_path):
    store = Settings(tmp_path).open_store()
    with pytest.raises(Unavailable, match="another process"):
        Settings(tmp_path).open_store()
    import jpype

    assert jpype.JClass("com.arcadedb.GlobalConfiguration").TX_WAL_FLUSH.getValueAsInteger() == 2
    store.close()


@pytest.mark.parametrize("heap", ["160m", "4 GB", "4"])
def test_a_heap_that_java_would_not_start_with_is_refused(tmp_path, heap):
    with pytest.raises(Invalid, match="KG_HEAP"):
        Settings(tmp_path, heap=heap).open_store()


def test_a_wrong_neo4j_login_says_what_to_check(neo4j_environment, tmp_path):
    with pytest.raises(Unavailable, match="KG_NEO4J_PASSWORD"):
        Settings.from_environment(tmp_path, neo4j_environment | {"KG_NEO4J_USER": "nobody"}).open_store()


@pytest.mark.parametrize("store_environment", ["neo4j"], indirect=True)
def test_analysts_get_native_times_captions_and_a_label_on_what_was_replaced(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"))
    space.say(claim("Mira", "lives_in", "Lima", "2024"))
    query = """MATCH (:Entity {space: $space, name: "Mira"})<-[:SUBJECT]-(k)
        WHERE k.valid_from < datetime("2021-01-01T00:00Z")
        RETURN k.name AS name, k:Replaced AS replaced ORDER BY name"""
    assert space.engine.store.read_text(query, {"space": space.name}) == [
        {"name": "Mira lives in Oslo, 2020 to 2024", "replaced": False},
        {"name": "Mira lives in Oslo, since 2020", "replaced": True},
    ]


def test_the_engine_holds_no_cypher_of_its_own():
    sources = list((ROOT / "kg").rglob("*.py"))
    assert sources
    assert [path.name for path in sources if re.search(r"\b(MATCH|MERGE|UNWIND) [($]", path.read_text("utf-8"))] == []
