"""Real stores and real servers. A test that takes `engine`, `space` or `server` runs on both stores."""

import os
import shutil
from unittest.mock import patch

import pytest

from kg.pipeline import worker
from kg.settings import Settings
from kg.wiring import open_engine
from tests.support import NO_MODEL, Command, Server, Space


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests that use Neo4j take turns, since any engine on it would run another test's jobs."""
    for item in items:
        store = getattr(item, "callspec", None) and item.callspec.params.get("store_environment")
        on_neo4j = store == "neo4j" or "neo4j_environment" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group("neo4j" if on_neo4j else item.module.__name__))


@pytest.fixture(scope="session", autouse=True)
def no_chores_by_the_clock():
    """A test that moves a shared engine's clock on by days would otherwise have every test's space curated."""
    with patch.object(worker, "CHORE_SECONDS", 3600):
        yield


def missing(reason):
    """A visible skip, except in CI, where nothing may be missing."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def neo4j_environment():
    # Not KG_NEO4J_URI itself, which may name a database that somebody cares about.
    if not os.environ.get("KG_TEST_NEO4J_URI"):
        missing("no Neo4j; `make test-neo4j` starts one")
    return {f"KG_NEO4J_{name}": os.environ[f"KG_TEST_NEO4J_{name}"] for name in ("URI", "PASSWORD")}


@pytest.fixture(scope="session", params=["embedded", "neo4j"])
def store_environment(request):
    return request.getfixturevalue("neo4j_environment") if request.param == "neo4j" else {}


@pytest.fixture(scope="session")
def engine(store_environment, tmp_path_factory):
    engine = open_engine(Settings.from_environment(tmp_path_factory.mktemp("engine"), store_environment | NO_MODEL))
    yield engine
    engine.close()


@pytest.fixture
def space(engine):
    return Space(engine)


@pytest.fixture(scope="session")
def server(store_environment, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), store_environment) as running:
        yield running


@pytest.fixture(scope="session")
def embedded_server(tmp_path_factory):
    """For tests of a door, where the store makes no difference."""
    with Server(tmp_path_factory.mktemp("server"), {}) as running:
        yield running


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def kg(embedded_server):
    return Command(embedded_server)


@pytest.fixture
def chromium():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        missing("no Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        yield browser
        browser.close()
