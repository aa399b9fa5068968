"""`kg init`, `kg sync` and `kg validate`, in real git repositories against a real server."""

import json
import shutil
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.repository import block
from kg.repository.editors import EDITORS
from tests.generators import seeded
from tests.support import ADMIN_KEY, KG, clean_environment, new_name

NO_SERVER = {"KG_URL": "not a url", "KG_KEY": ""}


class Clone:
    """A working tree with a space of its own, as on another machine."""

    def __init__(self, server, path, source=None, **settings):
        self.server, self.path, self.http = server, path, server.space(**settings)
        path.mkdir()
        self.git(*(("clone", source.path, ".") if source else ("init", "-b", "main")))

    def git(self, *words):
        who = ["-c", "user.name=Mira", "-c", "user.email=mira@example.org", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *who, *words], cwd=self.path, check=True, capture_output=True)

    def kg(self, *words, code=0, **settings):
        environment = clean_environment(**{"KG_URL": self.server.url, "KG_KEY": ADMIN_KEY} | settings)
        done = subprocess.run([KG, *words], cwd=self.path, env=environment, capture_output=True, text=True)
        assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
        return done

    def sync(self, *flags, code=0):
        reply = json.loads(self.kg("sync", "--json", "--space", self.http.space, *flags, code=code).stdout)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Sync")
        return reply

    def pull(self, other):
        self.git("pull", "--no-rebase", "--no-edit", other.path, "main")
        return self.sync()

    def is_settled(self):
        reply = self.sync()
        return reply["exported"] == reply["imported"] == []

    def post(self, path, **body):
        reply = self.http.post(path, json=body)
        assert reply.is_success, reply.text
        return reply.json()

    def decide(self, text, **fields):
        return self.post("/memories", memories=[{"text": text, "kind": "decision", **fields}])["ids"][0]

    def memories(self):
        return {each["text"]: each for each in self.http.get("/memories").json()["items"]}

    def timeline(self):
        fields = ("text", "period", "kind", "topic", "tags")
        items = self.http.get("/timeline", params={"type": "memory"}).json()["items"]
        return sorted([str(each[name]) for name in fields] for each in items)

    def write(self, name, content):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content)

    def tree(self):
        paths = (each for each in self.path.rglob("*") if ".git" not in each.parts)
        return {each: (each.is_symlink(), each.is_file() and each.read_bytes()) for each in paths}

    def record(self, words):
        return next(each for each in self.path.glob(".erstwhile/records/*") if words in each.read_text())


@pytest.fixture
def ours(embedded_server, tmp_path):
    return Clone(embedded_server, tmp_path / "ours")


@pytest.fixture
def clone(embedded_server, tmp_path):
    return lambda source, **settings: Clone(embedded_server, tmp_path / new_name(), source, **settings)


@seeded(100)
@given(st.none() | st.lists(st.sampled_from([b"\xef\xbb\xbf", b"\r\n", b"\n", b"\r", b"caf\xe9", b" "])).map(b"".join))
def test_a_block_comes_out_without_a_trace(content):
    once = block.put(content, "one\ntwo", block.MARKDOWN)
    assert once.startswith(content or b"") and block.put(once, "one\ntwo", block.MARKDOWN) == once
    assert block.take_out(block.put(once, "other", block.MARKDOWN), block.MARKDOWN) == content


@pytest.mark.parametrize(
    ("original", "left"),
    [(b"a\r\n", b"top\na\r\nend"), (b"a", b"top\na\nend"), (None, b"top\nend"), (b"a\n\n", b"top\na\n\nend")],
)
def test_edits_around_a_block_stay(original, left):
    assert block.take_out(b"top\n" + block.put(original, "x", block.MARKDOWN) + b"end", block.MARKDOWN) == left


@pytest.mark.parametrize(
    "content",
    [
        None,
        b"{}",
        b'{"mcpServers": {}}',
        b'\xef\xbb\xbf{\r\n\t"a": {"mcpServers": {}}, "b": "{", "mcpServers": {"db": {"command": "db"}}\r\n}',
        b'{\n  "inputs": []\n}\n',
    ],
)
def test_editor_settings_merge_and_come_out_exactly(content):
    editor = EDITORS["claude"]
    merged, before = editor.put(editor.put(content, "old"), "shop"), json.loads(content or "{}")
    servers = before.get("mcpServers", {}) | {"erstwhile": editor.entry("shop")}
    assert json.loads(merged) == before | {"mcpServers": servers}
    assert editor.take_out(merged) == content
    assert "erstwhile" not in editor.take_out(json.dumps(json.loads(merged)).encode()).decode()


@pytest.mark.parametrize("agents", [None, b"\xef\xbb\xbf# Caf\xe9\r\nno end"])
def test_init_twice_changes_nothing_and_remove_restores_all(ours, agents):
    if agents:
        ours.write("AGENTS.md", agents)
    (ours.path / "CLAUDE.md").symlink_to("AGENTS.md")
    ours.write(".codex/config.toml", b'# mine\n[mcp_servers.db]\ncommand = "db"')
    before = ours.tree()
    first = json.loads(ours.kg("init", "--editor", "all", "--json").stdout)
    after = ours.tree()
    assert (ours.path / "CLAUDE.md").read_bytes().count(b"erstwhile:begin") == 1
    servers = tomllib.loads((ours.path / ".codex/config.toml").read_text())["mcp_servers"]
    assert first["space"].startswith("ours-") and servers["erstwhile"]["args"][-1] == first["space"] and servers["db"]
    assert "baseline is unchanged" in ours.kg("init", "--editor", "all").stdout and ours.tree() == after
    ours.kg("init", "--remove", **NO_SERVER)
    assert ours.tree() == before


def test_what_cannot_be_edited_safely_is_left_alone(ours, tmp_path):
    ours.write(".vscode/mcp.json", commented := b'{\n  // mine\n  "servers": {}\n}')
    ours.write("AGENTS.md", damaged := b"<!-- erstwhile:begin -->\nmine\n")
    (ours.path / "CLAUDE.md").symlink_to(tmp_path / "elsewhere.md")
    said = ours.kg("init", "--editor", "vscode", code=1).stderr
    assert "comments" in said and "erstwhile:end" in said and "leads out" in said
    assert (ours.path / ".vscode/mcp.json").read_bytes() == commented
    assert (ours.path / "AGENTS.md").read_bytes() == damaged and not (tmp_path / "elsewhere.md").exists()


def test_the_baseline_holds_names_alone_and_is_superseded_when_they_change(ours):
    ours.write("package.json", b'{"scripts": {"deploy": "ship --with hunter2"}}')
    for name in ("pnpm-lock.yaml", "src/app.ts", ".env", "prod.env"):
        ours.write(name, b"hunter2")
    assert "mcpServers" in ours.kg("init", "--space", ours.http.space).stdout and not (ours.path / ".mcp.json").exists()
    [text] = ours.memories()
    assert all(each in text for each in ("TypeScript", "pnpm.", "deploy", "src/"))
    assert "hunter2" not in text and "env" not in text
    ours.write("src/more.ts", b"")
    assert "unchanged" in ours.kg("init").stdout
    ours.write("src/tool.py", b"")
    assert "refreshed" in ours.kg("init").stdout
    [text] = ours.memories()
    assert "Python" in text and len(ours.timeline()) == 2


@pytest.mark.parametrize("topic", [{}, {"topic": "database"}])
@pytest.mark.parametrize("keep", ["newer", "older"])
def test_two_clones_diverge_merge_and_show_the_conflict(ours, clone, topic, keep):
    first = ours.decide("Orders live in SQLite.", valid_from="2021", **topic)
    ours.sync()
    theirs = clone(ours)
    theirs.sync()
    ours.decide("Orders live in Postgres.", supersedes=first, **topic)
    theirs.decide("Orders live in MySQL.", supersedes=theirs.memories()["Orders live in SQLite."]["id"], **topic)
    ours.sync(), theirs.sync()
    [here], [there] = ours.pull(theirs)["conflicts"], theirs.pull(ours)["conflicts"]
    assert here["kind"] == there["kind"] == "rival_successors" and ours.timeline() == theirs.timeline()
    theirs.post("/resolutions", ids=[there["id"]], keep=keep)
    theirs.sync()
    assert ours.pull(theirs)["conflicts"] == []
    assert len(ours.memories()) == 1 and ours.memories().keys() == theirs.memories().keys()
    assert ours.is_settled() and theirs.pull(ours)["imported"] == []


def test_a_history_travels_whole_and_once(ours, clone):
    last = []
    for year in range(2015, 2021):
        last = ours.decide(f"Release train {year}.", valid_from=str(year), supersedes=last, tags=["ops"])
    ours.decide("Indent with tabs.", kind="convention", topic="indent", valid_from="2020-03")
    ours.decide("Indent with spaces.", kind="convention", topic="indent", valid_from="2022-03-04")
    wrong, typo = ours.decide("Ship on Fridays."), ours.decide("Logs are kept for 300 days.", valid_from="2020")
    ours.decide("The standup is at 9:30.", valid_from="2024"), ours.decide("We moved the standup to 10.")
    ours.post("/retractions", ids=[ours.decide("Never shared.")])
    ours.sync()
    theirs = clone(ours, time_zone="Pacific/Auckland")
    theirs.sync()
    ours.post("/retractions", ids=[wrong])
    ours.post("/corrections", id=typo, text="Logs are kept for 30 days.")
    ours.post("/retractions", ids=ours.post("/endings", ids=[last], valid_to="2023")["ids"])
    end = ours.post("/endings", ids=[last], valid_to="2023")["ids"]
    ours.sync(), theirs.pull(ours)
    assert theirs.timeline() == ours.timeline() and theirs.is_settled()
    ours.post("/retractions", ids=end)
    ours.sync(), theirs.pull(ours)
    late = clone(theirs)
    late.sync()
    assert late.timeline() == theirs.timeline() == ours.timeline()
    assert ours.is_settled() and theirs.is_settled() and late.is_settled()
    assert not any(b"Never shared" in (content or b"") for _, content in ours.tree().values())


def test_a_successor_of_what_was_corrected_here_stands_beside_the_correction(ours, clone):
    first = ours.decide("Queue: Rabit.", valid_from="2020")
    ours.sync()
    theirs = clone(ours)
    theirs.sync()
    theirs.post("/corrections", id=theirs.memories()["Queue: Rabit."]["id"], text="Queue: Rabbit.")
    ours.decide("Queue: Kafka.", supersedes=first)
    ours.sync()
    assert len(theirs.pull(ours)["beside_correction"]) == len(ours.pull(theirs)["conflicts"]) == 1
    assert theirs.memories().keys() == ours.memories().keys() == {"Queue: Kafka.", "Queue: Rabbit."}


def test_files_are_the_same_from_any_space_and_an_interrupted_run_resumes(ours, clone):
    ours.post("/memories", memories=[{"text": f"Rule {n}", "kind": "decision"} for n in range(230)], interpret=False)
    ours.decide("Only a note.", kind="note")
    assert len(ours.sync()["exported"]) == 230
    theirs = clone(ours)
    before = theirs.tree()
    environment = clean_environment(KG_URL=ours.server.url, KG_KEY=ADMIN_KEY)
    with subprocess.Popen([KG, "sync", "--space", theirs.http.space], cwd=theirs.path, env=environment) as running:
        while running.poll() is None and not theirs.memories():
            pass
        running.kill()
    theirs.sync()
    shutil.rmtree(theirs.path / ".erstwhile/records")
    theirs.sync()
    assert theirs.tree() == before and len(theirs.http.get("/changes?limit=1000").json()["items"]) == 230


def test_attachments_are_copied_by_content_and_only_from_the_tree(ours, clone, tmp_path):
    ours.write("docs/the plan.txt", b"a\r\nb")
    ours.write(".gitignore", b"private.txt")
    for name in ("private.txt", ".env", "../outside.txt"):
        ours.write(name, b"hunter2")
    (ours.path / "link").symlink_to(tmp_path)
    ours.decide('Follow attach:"docs/the plan.txt".')
    bad = ["private.txt", ".env", "../outside.txt", tmp_path / "outside.txt", "link/outside.txt", ".git/config", "gone"]
    ours.post(
        "/memories", memories=[{"text": f"See attach:{name}.", "kind": "decision"} for name in bad], interpret=False
    )
    assert len(ours.sync(code=1)["faults"]) == len(bad)
    theirs = clone(ours)
    theirs.sync()
    [memory], [blob] = theirs.memories().values(), theirs.path.glob(".erstwhile/attachments/*")
    assert blob.read_bytes() == b"a\r\nb" and memory["metadata"]["synced"]["attachments"][0]["sha256"] == blob.stem


def test_what_was_erased_does_not_come_back(ours, clone):
    first = ours.decide("Ask Zermatt first.", valid_from="2020")
    ours.decide("Ask nobody.", supersedes=first)
    ours.sync()
    theirs, third = clone(ours), clone(ours)
    theirs.sync(), third.sync()
    imported = theirs.http.get("/memories", params={"valid_at": "2021"}).json()["items"][0]["id"]
    for each, claim in ((ours, first), (theirs, imported)):
        each.post("/erasures", ids=[claim], dry_run=False)
        reply = each.sync()
        assert len(reply["erased"]) == 1 and reply["imported"] == reply["exported"] == []
        assert [row[0] for row in each.timeline()] == ["Ask nobody."]
    ours.sync("--prune"), third.pull(ours)
    assert not any(b"Zermatt" in (content or b"") for _, content in third.tree().values())
    assert third.timeline() == ours.timeline()
    ours.post("/erasures", whole_space=True, dry_run=False)
    assert len(ours.sync()["predate_erasure"]) == 1 and not ours.memories()
    ours.sync("--reimport")
    assert list(ours.memories()) == ["Ask nobody."]


def test_validate_names_each_bad_file_and_why(ours):
    ours.write("plan.txt", b"plan")
    ours.decide("Heir.", supersedes=ours.decide("Ancestor.", valid_from="2020"))
    for text in ("Edited.", "Merged.", "Windows.", "With attach:plan.txt"):
        ours.decide(text)
    ours.sync()
    windows, edited, merged = map(ours.record, ("Windows", "Edited", "Merged"))
    windows.write_bytes(b"\xef\xbb\xbf" + windows.read_bytes().replace(b"\n", b"\r\n"))
    assert "Valid" in ours.kg("validate", **NO_SERVER).stdout
    ours.record("Ancestor").unlink()
    edited.write_text(edited.read_text().replace("Edited", "Changed"))
    merged.write_text("<<<<<<< HEAD\n" + merged.read_text())
    shutil.rmtree(ours.path / ".erstwhile/attachments")
    expected = {
        edited: "edited",
        merged: "merge markers",
        ours.record("Heir"): "predecessor is missing",
        ours.record("plan.txt"): "attachment plan.txt is missing",
        windows.with_name("list.json"): "not a record",
        windows.with_name("link.json"): "not a plain file",
    }
    windows.with_name("list.json").write_text("[]")
    windows.with_name("link.json").symlink_to(windows)
    lines = ours.kg("validate", code=1, **NO_SERVER).stderr.splitlines()
    assert len(lines) == len(expected)
    assert all(any(path.name in line and why in line for line in lines) for path, why in expected.items())
    assert "Nothing was synced" in ours.kg("sync", code=1, **NO_SERVER).stdout


def test_other_verbs_use_the_repositorys_space_unless_told_otherwise(embedded_server, tmp_path):
    clone, other = Clone(embedded_server, tmp_path / "shop"), new_name()
    clone.kg("init", "--space", clone.http.space)
    config = clone.path / ".erstwhile/config.json"
    (clone.path / "src").mkdir()
    clone.path /= "src"
    clone.kg("add", "Orders live in Postgres.")
    clone.kg("add", "The kettle is new.", KG_SPACE=other)
    assert "Orders live in Postgres." in clone.memories() and "The kettle is new." not in clone.memories()
    config.write_text("<<<<<<< HEAD")
    assert "config.json" in clone.kg("add", "Lost?", code=1).stderr
    assert "The kettle is new." in clone.kg("asof", "--memories", "--space", other).stdout
