"""What the Docker files promise, as far as it can be checked with no Docker engine."""

import json
import re
import shutil
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.conftest import missing
from tests.support import clean_environment

ROOT = Path(__file__).parent.parent
SECRETS = {"KG_ADMIN_KEY": "an-admin-key", "KG_NEO4J_PASSWORD": "a-neo4j-password"}
DOCKERFILE = (ROOT / "docker/Dockerfile").read_text("utf-8").replace("\\\n", "")
# The last instruction of each kind in the stage that runs.
IMAGE = dict(re.findall(r"(?m)^([A-Z]+) (.*)$", DOCKERFILE.rpartition("\nFROM ")[2]))


@pytest.fixture(scope="module")
def compose_config(tmp_path_factory):
    # So that a developer's own docker/.env supplies nothing.
    (empty := tmp_path_factory.mktemp("compose") / "env").touch()
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]) and subprocess.run([*command, "version"], capture_output=True).returncode == 0:
            words = [*command, "--env-file", empty, "-f", ROOT / "docker/compose.yaml", "config"]
            return lambda **given: subprocess.run(words, env=clean_environment(**given), capture_output=True, text=True)
    return missing("no Docker Compose on the PATH")


@pytest.fixture(scope="module")
def services(compose_config):
    done = compose_config(**SECRETS)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


@pytest.mark.parametrize("name", SECRETS)
def test_compose_has_no_default_for_a_secret(compose_config, name):
    others = {each: value for each, value in SECRETS.items() if each != name}
    for given in (others, others | {name: ""}):
        done = compose_config(**given)
        assert done.returncode != 0 and f"set {name}" in done.stderr


def test_compose_publishes_on_loopback_only(services):
    # Compose 1 leaves a port in its short form.
    published = [
        port.removesuffix("/tcp") if isinstance(port, str) else "{host_ip}:{published}:{target}".format(**port)
        for service in services.values()
        for port in service["ports"]
    ]
    assert sorted(published) == [f"127.0.0.1:{port}:{port}" for port in (7474, 7687, 8642)]


def test_compose_joins_the_service_to_a_healthy_neo4j_and_keeps_the_data(services):
    service, neo4j = services["erstwhile"], services["neo4j"]
    assert service["environment"] == SECRETS | {
        "KG_NEO4J_URI": "bolt://neo4j:7687",
        "KG_NEO4J_BROWSER": "http://localhost:7474",
        "KG_NEO4J_BROWSER_DBMS": "bolt://localhost:7687",
    }
    assert neo4j["environment"]["NEO4J_AUTH"] == f"neo4j/{SECRETS['KG_NEO4J_PASSWORD']}"
    assert neo4j["image"].startswith("neo4j:5.26") and neo4j["healthcheck"]["test"]
    assert service["depends_on"]["neo4j"]["condition"] == "service_healthy"
    assert all("/data" in str(each["volumes"]) for each in (service, neo4j))


def test_the_image_runs_without_root_and_keeps_its_data_in_a_volume():
    assert int(IMAGE["USER"]) > 0 and f"--uid {IMAGE['USER']} " in IMAGE["RUN"]
    assert f"KG_DATA={IMAGE['VOLUME']}" in IMAGE["ENV"].split()
    assert not re.search("KEY|PASSWORD", DOCKERFILE)


def test_the_build_is_given_all_that_the_package_needs_and_no_more():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    folders = project["tool"]["setuptools"]["package-dir"].values()
    needed = {"pyproject.toml", "LICENSE", project["project"]["readme"], *folders}
    copied = {each for sources in re.findall(r"(?m)^COPY (?!--from)(.*) \S+$", DOCKERFILE) for each in sources.split()}
    patterns = (ROOT / ".dockerignore").read_text("utf-8").splitlines()
    assert copied == needed == {each[1:] for each in patterns if each.startswith("!")}
    assert "*" in patterns


def test_the_health_check_tells_a_serving_port_from_a_dead_one(embedded_server):
    _, *arguments = json.loads(IMAGE["HEALTHCHECK"].partition("CMD")[2])

    def healthy(port):
        environment = clean_environment(KG_PORT=str(port))
        return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True).returncode == 0

    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        assert healthy(embedded_server.url.rpartition(":")[2]) and not healthy(unserved.getsockname()[1])
