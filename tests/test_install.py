"""Installed outside the checkout, with no lock file, the command serves."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import Server, claim

ROOT = Path(__file__).parent.parent


def run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_environment_installs_imports_and_serves(source, tmp_path):
    project, binaries = tmp_path / "project", tmp_path / "environment/bin"
    shutil.copytree(ROOT, project, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist"))
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, project)
        [requirement] = tmp_path.glob("*.whl")
    else:
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *step, cwd=project)
        requirement = f"git+{project.as_uri()}"
    run(sys.executable, "-m", "venv", binaries.parent)
    run(binaries / "pip", "install", "--no-compile", requirement)
    shutil.rmtree(project)

    starts_nothing = "import sys, kg; assert not {'jpype', 'neo4j', 'fastapi'} & set(sys.modules)"
    run(binaries / "python", "-c", starts_nothing, cwd=tmp_path)
    with Server(tmp_path / "data", {}, command=[binaries / "kg"], cwd=tmp_path) as server:
        space = server.space()
        space.post("/knowledge", json={"claims": [claim("Mira", "resides_in", "Oslo")]}).raise_for_status()
        assert [item["text"] for item in space.get("/knowledge").json()["items"]] == ["Mira lives in Oslo"]
