"""The `kg` command, as a process."""

import json
import os
import shlex
import signal
import socket
import stat
import subprocess

from kg import demo
from kg.client.folder import DataFolder
from tests.support import ADMIN_KEY, KG, Server, clean_environment, run_kg


def test_a_late_correction_changes_one_answer_and_leaves_the_other(kg):
    first = kg.json("add", "Mira", "lives_in", "Oslo", "--from", "2020")
    assert (
        "closed  Mira lives_in Oslo   2020 to 2022" in kg("add", "Mira", "lives in", "Turin", "--from", "2022").stdout
    )
    then = first["change"]["recorded_at"]
    assert "Turin" in kg("asof", "Mira", "--valid-at", "2023").stdout
    assert "Oslo" in kg("asof", "--subject", "Mira", "--valid-at", "2023", "--known-at", then).stdout
    assert [len(kg(verb, "Mira", "lives_in").stdout.splitlines()) for verb in ("timeline", "history")] == [3, 4]
    assert "the record changed  added    Mira lives_in Turin" in kg("diff", "--from-known-at", then).stdout
    assert "the world changed  removed  Mira lives_in Oslo" in kg("diff", "--from-valid-at", "2021").stdout


def test_lineage_is_a_tree_with_who_and_why(kg):
    [memory] = kg.json("add", "She wrote that she moved.", "--topic", "home")["ids"]
    kg("add", "Mira", "lives_in", "Oslo", "--from", "2020", "--source", memory, "--reason", "a letter", KG_ACTOR="Ada")
    [later] = kg.json("add", "Mira", "lives_in", "Lima", "--from", "2024")["ids"]
    tree = kg("lineage", "Mira", "lives_in", "--valid-at", "2021").stdout
    for line in (
        "├─ supported by claim: Mira lives_in Oslo",
        "by Ada: a letter",
        '└─ derived from claim: "She wrote',
        "├─ closed by claim: Mira lives_in Lima",
    ):
        assert line in tree
    assert "source of claim: Mira lives_in Oslo" in kg("lineage", memory, "--derived").stdout
    assert "opened   Mira lives_in Oslo  since 2020" in kg("retract", later).stdout
    assert "RETRACTED" in kg("lineage", later).stdout
    assert "retracted_in" in kg("show", later).stdout
    assert "Oslo" in kg("show", "mira").stdout
    assert "She wrote" in kg("asof", "--topic", "home").stdout


def test_a_conflict_is_shown_and_a_declaration_settles_it(kg):
    kg("add", "Rig", "zq_speed", "--value", "3", "--from", "2020")
    assert "Conflict" in kg("add", "Rig", "zq_speed", "--value", "3.10", "--from", "2021").stdout
    kg("declare", "zq_speed", "one")
    assert [item["value"] for item in kg.json("timeline")["items"]] == [3, "3.10"]


def test_stored_text_cannot_drive_the_terminal(kg):
    kg("add", "Red\x1b[31m\nfake row [bold]")
    assert kg("asof", "--memories").stdout.splitlines()[1].startswith("note  Red\\x1b[31m\\nfake row [bold]")


def test_exit_codes_tell_refusal_from_bad_usage_from_no_server(kg):
    assert "no space" in kg("asof", code=1).stderr
    kg("add", "Mira", "likes", "Tea")
    assert "2021-03" in kg("asof", "--valid-at", "springish", code=1).stderr
    assert json.loads(kg("show", "Nobody", "--json", code=1).stdout)["code"] == "not_found"
    assert "not known" in kg("spaces", code=1, KG_KEY="wrong").stderr
    kg("asof", "--no-such-flag", code=2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "cannot reach" in kg("asof", code=3, KG_URL=f"http://127.0.0.1:{deaf.getsockname()[1]}").stderr


def test_spaces_and_keys_are_managed(kg):
    assert "Europe/Oslo" in kg("spaces", "create", kg.space, "--time-zone", "Europe/Oslo").stdout
    key = kg.json("keys", "create", "--role", "reader", "--name", "dashboard")
    assert [each["name"] for each in kg.json("spaces", KG_KEY=key["secret"])["items"]] == [kg.space]
    kg("add", "A", "likes", "B", code=1, KG_KEY=key["secret"])
    secret = kg("keys", "rotate", key["id"]).stdout.split()[-1]
    kg("asof", KG_KEY=secret)
    assert "dashboard" in kg("keys").stdout
    kg("keys", "revoke", key["id"])
    assert "revoked" in kg("asof", code=1, KG_KEY=secret).stderr


def test_commands_start_one_server_for_the_folder_and_kg_serve_takes_over(tmp_path):
    (tmp_path / "api").mkdir()
    (tmp_path / "api/__init__.py").write_text("raise SystemExit('the wrong api')")
    folder = DataFolder(str(tmp_path / "data"))
    environment = clean_environment(KG_DATA=str(folder.path), PYTHONPATH=".")
    try:
        adding = [
            subprocess.Popen([KG, "add", "Ada", "likes", thing], env=environment, cwd=tmp_path) for thing in "ABC"
        ]
        assert [each.wait() for each in adding] == [0, 0, 0]
        assert stat.S_IMODE(folder.key_file.stat().st_mode) == 0o600
        assert sorted(path.name for path in tmp_path.iterdir()) == ["api", "data"]
        with Server(folder.path, {}) as server:
            assert len(server.http.get("/v1/spaces/default/knowledge").json()["items"]) == 3
            assert "served already" in run_kg(["serve", "--port", "0"], environment, code=3).stderr
        assert server.process.returncode == 0
    finally:
        if running := folder.running():
            os.kill(running.pid, signal.SIGTERM)


def test_an_idle_server_stops(tmp_path):
    with Server(tmp_path, {}, "--idle-exit", "0.3") as server:
        assert server.process.wait(timeout=60) == 0
    assert DataFolder(str(tmp_path)).running() is None


def test_the_demo_has_its_story_and_answers_its_questions_after_a_restart_too(tmp_path):
    for _ in range(2):
        with Server(tmp_path, {}, "--demo") as server:
            environment = clean_environment(KG_DATA=str(tmp_path), KG_KEY=ADMIN_KEY, KG_SPACE=demo.SPACE)
            answers = [run_kg(shlex.split(words), environment).stdout for _, words in demo.QUESTIONS]
            space = server.space(demo.SPACE)
            facts, changes = (
                space.get(path, params={"limit": 1000}).json()["items"] for path in ("/timeline", "/changes")
            )
            assert ("Turin" in answers[0], "Oslo" in answers[1], "from event" in answers[2]) == (True, True, True)
            assert 200 <= len(facts) < 250
            assert [change["recorded_at"][:7] for change in (changes[0], changes[-1])] == ["2025-01", "2025-09"]
            assert {"retract", "merge"} <= {change["operation"] for change in changes}
            assert [each["predicate"] for each in space.get("/conflicts").json()["items"]] == ["on_call"]


def test_an_audit_from_the_command(kg, embedded_server):
    kg("add", "Mira", "lives_in", "Oslo", "--from", "2020")
    told = kg.json("tell", "I moved to Łódź.", "--author", "Mira", "--actor", "bot")
    assert "1 opened, 1 closed" in kg("journal", "--by", "bot").stdout
    assert "Łódź" in kg("journal", "--csv").stdout
    assert "I moved to Łódź" in kg("report", told["opened"][0]["id"]).stdout
    saved = kg("verify").stdout.split()[-1]
    assert "Nothing has been erased" in kg("erase", "--entity", "łódź").stdout
    assert "Łódź" in kg("asof").stdout
    assert "complete" in kg("erase", "--entity", "łódź", "--yes").stdout
    assert "Oslo" in kg("asof").stdout
    assert len(kg.json("receipts")["items"]) == 1
    assert "Intact" in kg("verify", "--hash", saved).stdout
    assert "NOT intact" in kg("verify", "--hash", "1" * 64, code=1).stdout
    assert "Nothing is wrong" in kg("repair").stdout
    code = kg("console").stdout.strip().partition("#code=")[2]
    assert embedded_server.client(code).post("/console/redemptions").status_code == 200
