"""Requests made from the OpenAPI document, valid and not, get no 5xx."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support import ADMIN_KEY, Server


def test_no_request_makes_the_service_fail(tmp_path):
    explore = int(os.environ.get("KG_TEST_EXPLORE", "0"))
    # Most requests go to the demo, so that they get past the check that their space exists.
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"path.space" = "demo"\n"body.whole_space" = false\n')
    with Server(tmp_path / "data", {"KG_RERANK_MODEL": str(tmp_path)}, "--demo") as server:
        words = [
            Path(sys.executable).with_name("st"),
            "run",
            f"{server.url}/openapi.json",
            "--checks",
            "not_a_server_error",
        ]
        words += ["--header", f"Authorization: Bearer {ADMIN_KEY}", "--phases", "examples,fuzzing", "--no-shrink"]
        words += [
            "--max-examples",
            str(6 * (explore or 1)),
            "--suppress-health-check",
            "all",
            "--generation-database",
            "none",
        ]
        words += [] if explore else ["--seed", "1"]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"NO_PROXY": "*"})
    assert done.returncode == 0, done.stdout[-6000:]
