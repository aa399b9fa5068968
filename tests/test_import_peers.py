"""Other memory services. Graphiti and ERINYS write their own stores here; the other two fixtures are invented."""

import asyncio
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from kg.errors import Invalid
from tests.conftest import missing
from tests.support import clean_environment, new_name
from tests.test_import_histories import items, write, zipped


@pytest.fixture
def space(kg, embedded_server):
    return embedded_server.space(kg.space)


def listed(space, path, field="text", **query):
    return sorted(each[field] for each in space.get(path, params=query).raise_for_status().json()["items"])


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


@pytest.fixture
def graphiti(neo4j_environment):
    os.environ["PYTHON_DOTENV_DISABLED"], os.environ["GRAPHITI_TELEMETRY_ENABLED"] = "1", "false"
    from graphiti_core.driver.neo4j_driver import Neo4jDriver
    from graphiti_core.edges import EntityEdge
    from graphiti_core.nodes import EntityNode, EpisodeType, EpisodicNode, Node
    from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk
    from graphiti_core.utils.maintenance.edge_operations import resolve_edge_contradictions

    group, other, vector = new_name(), new_name(), [0.5] * 4

    def entity(name, group=group, **more):
        return EntityNode(name=name, group_id=group, created_at=year(2021), name_embedding=vector, **more)

    def edge(name, target, fact, created, **more):
        ends = {"source_node_uuid": mira.uuid, "target_node_uuid": target.uuid}
        return EntityEdge(group_id=group, name=name, fact=fact, created_at=year(created), **ends, **more)

    mira = entity("Mira", labels=["Person"], summary="Mira is a geologist.", attributes={"badge": 7})
    nodes = [mira, *map(entity, ["Oslo", "Lima", "Corvo", "Mira"]), entity("Stranger", other)]
    _, oslo, lima, corvo, *_ = nodes
    message = {"source": EpisodeType.message, "source_description": "chat", "content": "Mira: I live in Oslo."}
    episode = EpisodicNode(name="m", group_id=group, valid_at=year(2020), created_at=year(2021), **message)
    edges = [
        edge("BASED_AT", oslo, "Mira is in Oslo", 2021, valid_at=year(2020), episodes=[episode.uuid]),
        edge("BASED_AT", lima, "Mira is in Lima", 2024, valid_at=year(2023)),
        edge("ADVISES", corvo, "Mira advises Corvo", 2021),
        edge("ADVISES", corvo, "Mira advised Corvo on tin", 2021, valid_at=year(2021), invalid_at=year(2022)),
    ]
    # Graphiti's own rule closes the first, as of now.
    assert resolve_edge_contradictions(edges[1], edges[:1])
    for each in edges:
        each.fact_embedding = vector
    uri, password = neo4j_environment.values()
    driver = Neo4jDriver(uri, "neo4j", password)
    with asyncio.Runner() as runner:
        runner.run(add_nodes_and_edges_bulk(driver, [episode], [], nodes, edges, None))
        yield uri, password, group
        for each in (group, other):
            runner.run(Node.delete_by_group_id(driver, each))
        runner.run(driver.close())


def test_graphiti_keeps_both_axes_sources_and_namesakes(kg, space, graphiti):
    uri, password, group = graphiti
    assert "--group" in kg("import", uri, code=1, KG_GRAPHITI_PASSWORD=password).stderr
    report = kg.json("import", uri, "--format", "graphiti", "--group", group, KG_GRAPHITI_PASSWORD=password)
    assert report["loaded"] == report["record_times_kept"] == report["items"]

    def based(**times):
        return listed(space, "/knowledge", "object", predicate="based_at", **times)

    assert (based(), based(valid_at="2022")) == (["Lima"], ["Oslo"])
    assert (based(valid_at="2025", known_at="2022"), based(valid_at="2025", known_at="2020")) == (["Oslo"], [])
    (oslo,) = space.get("/knowledge", params={"object": "Oslo", "valid_at": "2022"}).json()["items"]
    assert "Mira: I live in Oslo." in [each.get("text") for each in space.get(f"/lineage/{oslo['id']}").json()["nodes"]]
    (advises,) = space.get("/knowledge", params={"predicate": "advises"}).json()["items"]
    assert advises["metadata"]["inferred"] == ["valid_from"]
    assert listed(space, "/entities", "name") == ["Corvo", "Lima", "Mira", "Mira", "Oslo"]
    assert listed(space, "/knowledge", "value", predicate="badge") == [7]
    assert (listed(space, "/memories"), listed(space, "/memories", known_at="2022")) == (["Mira is a geologist."], [])

    space.post("/undos", json={"import_id": report["import_id"]}).raise_for_status()
    assert based() == []
    assert kg.json("import", uri, "--group", group, KG_GRAPHITI_PASSWORD=password)["loaded"] == report["items"]
    assert (based(), based(valid_at="2022")) == (["Lima"], ["Oslo"])
    assert listed(space, "/knowledge", "subject", predicate="based_at") == ["Mira"]
    assert space.get("/verification").json()["ok"]


ERINYS = """
from datetime import datetime, UTC
from erinys_memory import db, graph, session, temporal
from erinys_memory.embedding import serialize_f32
from erinys_memory.sentry import build_memory_safety

# Its embedding model would be downloaded, and plays no part here.
db.embedding_engine.embed = lambda text: [0.1] * 384
store = db.init_db()

def save(title, content, **more):
    row = {"title": title, "content": content, "project": "shop"} | more
    return db.insert_observation_with_embedding(store, row, serialize_f32([0.1] * 384))
"""
ERINYS_FIRST = """
in_2020, in_2021, in_2022 = (datetime(each, 1, 1, tzinfo=UTC) for each in (2020, 2021, 2022))
session.start_session(store, "s1", "shop")
cloud = save("Cloud", "We run on AWS.", type="decision", valid_from=in_2020, created_at=in_2021)
freeze = save("Freeze", "No deploys.", valid_from=in_2020, valid_until=in_2022, created_at=in_2021)
save("Port", "It is 80.", metadata={"memory_safety": build_memory_safety("user", "save", "external")})
graph.create_edge(store, freeze, cloud, "depends_on", 1.0)
temporal.supersede_observation(store, cloud, "We run on GCP.", "moved")
session.end_session(store, "s1", "Moved clouds.")
"""
ERINYS_LATER = """
db.update_observation(store, 3, {"content": "It is 443."})
temporal.supersede_observation(store, 4, "We run on metal.", "moved again")
# Its update times are whole seconds, so a quick revision is dated before what it revises.
store.execute("UPDATE observations SET updated_at = substr(created_at, 1, 19) WHERE id = 3")
store.commit()
"""


@pytest.fixture
def erinys(tmp_path):
    # Apart from the project's packages, and without its MCP server and embedding runtime.
    packages = ["erinys-memory==0.6.0", "sqlite-vec", *["pysqlite3-binary"] * (sys.platform == "linux")]
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path / "peer", *packages]
    if subprocess.run(install, check=False).returncode:
        missing("erinys-memory cannot be installed")
    environment = clean_environment(
        PYTHONPATH=str(tmp_path / "peer"),
        ERINYS_DB_PATH=str(tmp_path / "store/memory.db"),
        ERINYS_AUTO_DISTILL="0",
        ERINYS_DISTILL_USE_LLM="0",
    )
    return lambda script: subprocess.run([sys.executable, "-c", ERINYS + script], env=environment, check=True)


def test_erinys_keeps_periods_successors_and_links_and_follows_later_changes(kg, space, erinys, tmp_path):
    erinys(ERINYS_FIRST)
    database = tmp_path / "store/memory.db"
    report = kg.json("import", database)
    assert report["loaded"] == report["record_times_kept"] == report["items"]
    assert items(zipped(database.parent)) == items(database.parent) == items(database)
    assert listed(space, "/memories") == ["Cloud\nWe run on GCP.", "Moved clouds.", "Port\nIt is 80."]
    then = ["Cloud\nWe run on AWS.", "Freeze\nNo deploys."]
    assert listed(space, "/memories", valid_at="2020-06") == listed(space, "/memories", known_at="2021-06") == then
    assert listed(space, "/memories", valid_at="2020-06", known_at="2020-06") == []
    assert report["kinds"]["links"] == 1
    assert "It is 80" not in space.post("/context", json={"query": "port"}).json()["text"]

    erinys(ERINYS_LATER)
    assert kg.json("import", database)["kinds"] == {"memories": 2}
    assert listed(space, "/memories") == ["Cloud\nWe run on metal.", "Moved clouds.", "Port\nIt is 443."]
    assert kg.json("import", database)["loaded"] == 0


def epimneme_backup(version=2):
    def memory(name, content, created, updated=None, **more):
        times = {"created_at": year(created).isoformat(), "updated_at": year(updated or created).isoformat()}
        row = {"id": name, "project_id": "p", "session_id": None, "kind": "fact", "content": content, "subject": "db"}
        row |= {"confidence": 0.9, "supersedes": None, "obsolete": bool(updated), "tags": ["ops"], "embedding": [0.1]}
        return row | times | {"version": 1, "version_of": None, "simhash": -(2**62), "pinned": False} | more

    def entity(name, **properties):
        return {"id": name, "name": name, "kind": "tool", "properties": properties, "created_at": "2020-01-01T00:00:00"}

    tables = {
        "projects": [{"id": "p", "name": "shop", "path": None}],
        "sessions": [{"id": "s", "project_id": "p", "started_at": "2021-05-01T00:00:00+00:00", "handoff": "Test it."}],
        "memories": [
            memory("v3", "Postgres 16", 2023, version=3, version_of="v1"),
            memory("v1", "Postgres 12", 2020, 2021),
            memory("v2", "Postgres 14", 2021, 2023, version=2, version_of="v1"),
            memory("a", "Cache in Redis", 2020, 2022),
            memory("b", "No cache", 2022, supersedes="a"),
            memory("c", "Backups on tape", 2020, 2022, supersedes="purged"),
        ],
        "entities": [entity("shop"), entity("Postgres", port=5432)],
        "relationships": [{"id": 1, "from_entity": "shop", "to_entity": "Postgres", "relation": "uses"}],
        "memory_entities": [{"memory_id": "v3", "entity_id": "shop", "relation": "about"}],
        "memory_access": [],
    }
    if version == 1:
        del tables["memory_entities"], tables["memory_access"]
    metadata = {"tables": {name: len(rows) for name, rows in tables.items()}}
    return {"format_version": version, "epimneme_version": "0.7.0", "metadata": metadata, "tables": tables}


def test_epimneme_infers_periods_from_its_three_kinds_of_history(kg, space, tmp_path):
    write(tmp_path, {f"v{version}.json": epimneme_backup(version) for version in (1, 2, 3)})
    report = kg.json("import", tmp_path / "v2.json")
    assert (report["record_times_kept"], report["missing_references"]) == (report["items"], 1)
    assert listed(space, "/memories") == ["No cache", "Postgres 16", "Test it."]
    then = ["Backups on tape", "Cache in Redis", "Postgres 14", "Test it."]
    assert listed(space, "/memories", valid_at="2021-06") == listed(space, "/memories", known_at="2021-06") == then
    (about,) = space.get("/memories", params={"entity": "shop"}).json()["items"]
    assert (about["tags"], about["confidence"], about["metadata"]["inferred"]) == (["ops"], 0.9, ["valid_from"])
    assert listed(space, "/knowledge", "object", subject="shop") == ["Postgres"]
    assert len(items(tmp_path / "v1.json")) == report["items"]
    with pytest.raises(Invalid, match="version 3"):
        items(tmp_path / "v3.json")


def encephalon(folder):
    def record(name, created, payload, **more):
        fixed = {"id": name, "kind": "decision", "subject": "api.auth", "source": "agent"}
        return fixed | {"createdAt": f"{created}-01-01T00:00:00.000Z", "payload": payload} | more

    artifacts = ["_artifacts/decision/a/why.md", "_artifacts/decision/a/x.png", "../README.md"]
    files = {
        "decision/z.json": record("z", 2020, "Use cookies"),
        "decision/a.json": record(
            "a", 2022, {"summary": "Use tokens", "ttl": 0.5}, supersedes=["z"], artifacts=artifacts
        ),
        "_artifacts/decision/a/why.md": "Scripts have no cookies.",
        "_artifacts/decision/a/x.png": b"\x89PNG\0",
        "_staging/b.json": record("b", 2023, "Half written"),
    }
    write(folder, {"README.md": "Not a record."})
    return write(folder / "encephalon", files)


def test_encephalon_records_end_at_their_successors(kg, space, tmp_path):
    folder = encephalon(tmp_path / "repository")
    assert items(folder.parent, "encephalon") == items(folder) == items(zipped(folder))
    assert kg.json("import", folder)["record_times_kept"] == 3
    assert listed(space, "/memories") == ["Use tokens\nttl: 0.5"]
    assert listed(space, "/memories", valid_at="2025", known_at="2021") == ["Use cookies"]
    assert listed(space, "/events") == ["Scripts have no cookies."]
    old = listed(space, "/memories", "id", valid_at="2021")
    space.post("/erasures", json={"ids": old, "dry_run": False}).raise_for_status()
    assert kg.json("import", folder)["loaded"] == 0


@pytest.mark.parametrize("obstacle", ["a later change", "a writer's key"])
def test_record_times_that_cannot_be_kept_go_into_metadata(kg, space, embedded_server, tmp_path, obstacle):
    settings = {}
    if obstacle == "a later change":
        space.post("/events", json={"events": [{"text": "Hello"}]}).raise_for_status()
    else:
        key = embedded_server.http.post("/v1/keys", json={"role": "writer", "spaces": [kg.space]}).json()
        settings = {"KG_KEY": key["secret"]}
    assert "Record times: 3 " in kg("import", encephalon(tmp_path), **settings).stderr
    (old,) = space.get("/memories", params={"valid_at": "2021"}).json()["items"]
    assert (old["valid_to"], old["metadata"]["recorded_at"]) == ("2022-01-01T00:00:00Z", "2020-01-01T00:00:00+00:00")
