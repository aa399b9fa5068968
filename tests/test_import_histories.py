"""Conversations and documents. The fixtures are invented, in the shapes of public samples and descriptions."""

import json
import os
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import closing

import pytest

from kg.errors import Invalid
from kg.importing.histories.items import Options
from kg.importing.histories.reading import read
from kg.importing.histories.recognition import recognise
from kg.importing.histories.spool import Spool

MARCH = 1709640000  # 2024-03-05T12:00Z


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(folder, prefix=""):
    with zipfile.ZipFile(path := folder.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.rglob("*"):
            archive.write(file, prefix + str(file.relative_to(folder)))
    return path


def items(path, format=None):
    with closing(Spool(read(format or recognise(path), str(path), Options()))) as spool:
        return sorted(spool, key=lambda item: item.at)


def said(path):
    return [(item.body["role"], item.body["text"], item.interpret) for item in items(path)]


def node(name, parent, role, content, second, tool=None, recipient="all"):
    message = {
        "id": name,
        "author": {"role": role, "name": tool, "metadata": {}},
        "create_time": second and MARCH + second + 0.25,
        "update_time": None,
        "content": {"content_type": "text", "parts": [content]} if isinstance(content, str) else content,
        "status": "finished_successfully",
        "weight": 1.0,
        "metadata": {},
        "recipient": recipient,
    }
    return {"id": name, "message": message, "parent": parent}


def chat(*nodes, name="c1"):
    mapping = {each["id"]: each for each in [{"id": "root", "message": None, "parent": None}, *nodes]}
    for each in mapping.values():
        each["children"] = [other["id"] for other in nodes if other["parent"] == each["id"]]
    return {"title": None, "create_time": MARCH, "mapping": mapping, "current_node": nodes[-1]["id"], "id": name}


PHOTO = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-1", "width": 8, "height": 8}
TURNS = [
    node("s", "root", "system", "", None),
    node("u1", "s", "user", "I live in Osaka.", 1),
    node("a1", "u1", "assistant", "Osaka is lovely.", 2),
    node("u2", "s", "user", {"content_type": "multimodal_text", "parts": [PHOTO, "I live in Oslo."]}, 3),
    node("t", "u2", "assistant", {"content_type": "thoughts", "thoughts": [{"content": "Hm."}]}, 4),
    node("c", "t", "assistant", {"content_type": "code", "text": "search('Oslo')"}, 5, recipient="browser"),
    node("o", "c", "tool", {"content_type": "tether_quote", "text": "Tom lives in Rome."}, None, tool="browser"),
    node("a2", "o", "assistant", "Noted.", 7),
]


def test_chatgpt_is_read_alike_from_its_zip_its_folder_and_its_file(tmp_path):
    folder = write(tmp_path / "export", {"conversations.json": [chat(*TURNS)], "chat.html": "<html>", "user.json": {}})
    for path in (folder, zipped(folder), folder / "conversations.json"):
        assert said(path) == [
            ("user", "I live in Osaka.", False),
            ("assistant", "Osaka is lovely.", False),
            ("user", "I live in Oslo.", True),
            ("assistant", "search('Oslo')", False),
            ("tool", "Tom lives in Rome.", False),
            ("assistant", "Noted.", True),
        ]
    assert [item.body.get("tags") for item in items(folder)][:3] == [["abandoned"], ["abandoned"], None]
    assert items(folder)[4].body["metadata"]["inferred"] == ["occurred_at"]


def test_chatgpt_in_parts_with_half_an_emoji_and_a_byte_order_mark(tmp_path):
    parts = {
        "conversations-000.json": "\ufeff" + json.dumps([chat(node("a", "root", "user", "One", 1))]),
        "conversations-001.json": [chat(node(name, "root", "user", name, 2)) for name in ("Two", "Cut \ude00")],
    }
    archive = zipped(write(tmp_path / "export", parts), prefix="wrapped/")
    assert [text for _, text, _ in said(archive)] == ["One", "Two", "Cut ?"]


def test_overlapping_exports_add_what_is_new_and_roll_back_one_by_one(kg, embedded_server, tmp_path):
    space = embedded_server.space(kg.space)
    later = node("u3", "a2", "user", "I moved to Lima.", 86400 * 30)
    write(tmp_path, {"march.json": [chat(*TURNS)], "april.json": [chat(*TURNS, later)]})

    def load(name):
        report = kg.json("import", tmp_path / name, "--author", "Mira")
        return report["import_id"], report["loaded"]

    def facts(**query):
        return [(each["subject"], each["object"]) for each in space.get("/knowledge", params=query).json()["items"]]

    assert load("march.json") == ("import-chatgpt-1", 6)
    assert load("april.json") == ("import-chatgpt-2", 1)
    assert (facts(valid_at="2024-03-06"), facts()) == ([("Mira", "Oslo")], [("Mira", "Lima")])
    space.post("/undos", json={"import_id": "import-chatgpt-1"}).raise_for_status()
    assert [each["text"] for each in space.get("/events").json()["items"]] == ["I moved to Lima."]
    assert load("april.json") == ("import-chatgpt-2", 6)

    first = next(each["id"] for each in space.get("/events").json()["items"] if "Osaka" in each["text"])
    space.post("/retractions", json={"ids": [first]}).raise_for_status()
    assert load("april.json") == (None, 0)


def test_a_refused_message_is_listed_and_the_rest_load(kg, tmp_path):
    turns = [node("u", "root", "user", "Hello", 1), node("o", "u", "tool", "Out", 2, tool="x" * 600)]
    write(tmp_path, {"conversations.json": [chat(*turns)]})
    done = kg("import", tmp_path, "--no-interpret", code=1)
    assert "Loaded 1 of 2" in done.stdout
    assert "o of 2024-03-05" in done.stderr


def test_a_damaged_export_is_refused_by_name(tmp_path):
    write(tmp_path, {"conversations.json": json.dumps([chat(*TURNS)] * 2)[:-40]})
    with pytest.raises(Invalid, match=r"conversations\.json: is damaged"):
        items(tmp_path)
    with pytest.raises(Invalid, match="not in the format claude"):
        items(tmp_path, "claude")


def test_claude_with_branches_tools_and_attachments(tmp_path):
    def message(name, parent, sender, second, text, content=None, attachments=()):
        return {
            "uuid": name,
            "text": text,
            "content": [{"type": "text", "text": text, "citations": []}] if content is None else content,
            "sender": sender,
            "created_at": f"2024-03-05T12:00:0{second}.000000Z",
            "attachments": [{"file_name": each, "extracted_content": f"In {each}"} for each in attachments],
            "files": [],
            "parent_message_uuid": parent or "00000000-0000-4000-8000-000000000000",
        }

    blocks = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "tool_use", "name": "web_search", "input": {"query": "Oslo"}},
        {"type": "tool_result", "name": "web_search", "content": [{"type": "text", "text": "Rain."}]},
        {"type": "text", "text": "It rains."},
    ]
    messages = [
        message("u", None, "human", 1, "Weather?", content=[], attachments=["trip.txt", ".env"]),
        message("a1", "u", "assistant", 2, "No idea."),
        message("a2", "u", "assistant", 3, "Hm. It rains.", blocks),
    ]
    conversation = {"uuid": "c", "name": "Trip", "account": {"uuid": "me"}, "chat_messages": messages}
    folder = write(tmp_path / "data", {"conversations.json": [conversation], "users.json": [], "projects.json": []})
    assert set(said(zipped(folder))) == {
        ("user", "Weather?", True),
        ("document", "In trip.txt", False),
        ("assistant", "No idea.", False),
        ("assistant", 'web_search {"query": "Oslo"}', False),
        ("tool", "Rain.", False),
        ("assistant", "It rains.", True),
    }


def test_claude_code_tells_the_user_from_tools_and_keeps_env_files_out(tmp_path):
    def entry(second, role, content, **more):
        common = {"parentUuid": None, "isSidechain": False, "cwd": "/app", "sessionId": "s1", "uuid": f"e{second}"}
        own = {"type": role, "message": {"role": role, "content": content}}
        return json.dumps(common | own | {"timestamp": f"2026-01-20T11:57:{second:02}.716Z"} | more) + "\n"

    def reading(second, path, result):
        call = {"type": "tool_use", "id": f"t{second}", "name": "Read", "input": {"file_path": path}}
        answer = {"type": "tool_result", "tool_use_id": f"t{second}", "content": result}
        return entry(second, "assistant", [call]) + entry(second + 1, "user", [answer])

    opening = '{"type":"file-history-snapshot","messageId":"e1","snapshot":{}}\n' + entry(1, "user", "I use Vim.")
    files = {
        "projects/-app/s1.jsonl": opening
        + reading(2, "/app/a.js", "process.env.PORT")
        + reading(4, "/app/.env.local", "PORT=1")
        + entry(6, "user", "Caveat: ignore this", isMeta=True)
        + entry(7, "user", "<local-command-stdout>Done</local-command-stdout>")
        + '{"parentUuid": "e7", "ty',
        "projects/-app/s2.jsonl": opening,
        "projects/-app/s1/subagents/agent-a1.jsonl": entry(8, "user", "I need tests.", isSidechain=True, agentId="a1"),
        "settings.json": {},
    }
    home = write(tmp_path / ".claude", files)
    for path in (home, home / "projects", home / "projects/-app"):
        assert said(path) == [
            ("user", "I use Vim.", True),
            ("assistant", 'Read {"file_path": "/app/a.js"}', False),
            ("tool", "process.env.PORT", False),
            ("tool", "<local-command-stdout>Done</local-command-stdout>", False),
            ("system", "I need tests.", False),
        ]
    assert items(home / "projects/-app/s1.jsonl")[2].body["author"] == "Read"


def test_slack_names_people_and_keeps_threads_and_zones(kg, embedded_server, tmp_path):
    def message(second, text, **more):
        return {"type": "message", "text": text, "ts": f"{MARCH + second}.000200"} | more

    day = [
        message(0, "<@U1> has joined the channel", user="U1", subtype="channel_join"),
        message(1, "I live in Lima.", user="U1", thread_ts=f"{MARCH + 1}.000200", reply_count=1),
        message(2, "<@U1> R&amp;D is in <#C1|>: <https://a.example|map>", user="U9", thread_ts=f"{MARCH + 1}.000200")
        | {"user_profile": {"real_name": "Tom Guest"}},
        message(3, "", subtype="bot_message", bot_id="B1", username="ci", attachments=[{"fallback": "Build passed"}]),
    ]
    files = {
        "users.json": [{"id": "U1", "name": "mira", "tz": "America/Lima", "profile": {"real_name": "Mira Sol"}}],
        "channels.json": [{"id": "C1", "name": "general", "members": ["U1"]}],
        "general/2024-03-05.json": day,
    }
    folder, space = write(tmp_path / "Corvo Slack export", files), embedded_server.space(kg.space)
    assert kg.json("import", zipped(folder))["loaded"] == 3
    first, reply, bot = sorted(space.get("/events").json()["items"], key=lambda each: each["occurred_at"])
    assert (first["occurred_at"], first["utc_offset_minutes"]) == ("2024-03-05T12:00:01.000200Z", -300)
    assert (reply["author"], reply["text"]) == ("Tom Guest", "@Mira Sol R&D is in #general: map (https://a.example)")
    assert first["session"] == reply["session"] != bot["session"]
    assert (bot["role"], bot["text"], bot["trusted"]) == ("tool", "Build passed", False)
    assert space.get("/knowledge", params={"subject": "Mira Sol"}).json()["items"][0]["object"] == "Lima"
    for path in (folder, folder / "channels.json", folder / "general/2024-03-05.json", folder / "general"):
        assert items(path) == items(zipped(folder))


def test_a_folder_gives_only_what_git_would_keep_and_no_secrets_binaries_or_links(tmp_path):
    kept = {
        "plan.md": "---\ndate: 2021-03-14\n---\nPlan",
        "keep.log": "x",
        "src/env.py": "x",
        "src/wide.txt": "é".encode("utf-16"),
        "src/talk/conversations.json": [chat(*TURNS)],
    }
    others = "a.log build/a.md src/made.py mine.txt .env prod.env id_rsa tls.pem node_modules/a/a.js".split()
    rules = {".gitignore": "!keep.log\n!\n", "src/.gitignore": "/made.py", "logo.png": b"\x89PNG\0"}
    write(tmp_path, {".gitignore": "*.log\nbuild/\n", ".git/info/exclude": "mine.txt", "outside/a.md": "x"})
    folder = write(tmp_path / "app", kept | rules | dict.fromkeys(others, "x"))
    (folder / "link.md").symlink_to(tmp_path / "outside/a.md")
    (folder / "linked").symlink_to(tmp_path / "outside")
    os.utime(folder / "keep.log", (MARCH, MARCH))
    found = {item.body["metadata"]["path"]: item for item in items(folder)}
    assert found.keys() == kept.keys()
    assert [str(found[name].at.date()) for name in ("plan.md", "keep.log")] == ["2021-03-14", "2024-03-05"]
    assert not any(item.interpret for item in found.values())


def test_a_folder_leaves_out_installed_dependencies_whatever_their_folder_is_called(tmp_path):
    kept = ["env/notes.md", "vendor/contract.md", "target/goals.md"]
    installed = """py312/pyvenv.cfg py312/bin/activate tools/conda-meta/history tools/lib/a.py lib/site-packages/a.py
        web/bower_components/a.js go/vendor/modules.txt go/vendor/a/a.go php/vendor/autoload.php
        rust/target/CACHEDIR.TAG rust/target/debug/a.d shop.egg-info/PKG-INFO""".split()
    folder = write(tmp_path, dict.fromkeys([*kept, *installed], "x"))
    assert {item.body["metadata"]["path"] for item in items(folder)} == set(kept)


def test_tables_are_left_to_the_table_reader_at_no_cost(tmp_path):
    rows = [{"subject": "a", "predicate": "mapping", "value": '"mapping": {"parent": 1}'}]
    write(
        tmp_path, {"a.csv": "subject,predicate\n", "a.json": rows, "book/xl/workbook.xml": "<x/>", "b.zip": b"PK\3\4"}
    )
    assert [recognise(path) for path in (tmp_path / "a.json", zipped(tmp_path / "book"), tmp_path / "b.zip")] == [
        None
    ] * 3
    script = (
        "import sys, pathlib; from kg.importing.histories.recognition import recognise;"
        "assert recognise(pathlib.Path('a.csv')) is None;"
        "assert not {'ijson', 'pathspec', 'sqlite3', 'neo4j', 'pydantic'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_memory_does_not_grow_with_the_export(tmp_path):
    def peak(count):
        chats = [chat(node(f"m{each}", "root", "user", "word " * 400, 1), name=f"c{each}") for each in range(count)]
        write(tmp_path, {"conversations.json": chats})
        tracemalloc.start()
        try:
            with closing(Spool(read("chatgpt", str(tmp_path), Options()))) as spool:
                assert sum(1 for _ in spool) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert 1.5 * peak(150) > peak(1500)


@pytest.mark.parametrize(
    ("arguments", "is_kept"),
    [
        ({"file_path": "C:\\app\\prod.env"}, False),
        ({"file_path": "/app/secrets.yaml"}, False),
        ({"file_path": "/home/mira/.aws/credentials"}, False),
        ({"command": "cat prod.env | head"}, False),
        ({"command": "source $(pwd)/.envrc"}, False),
        ({"command": "cat ~/.ssh/id_rsa"}, False),
        ({"glob": ".env*"}, False),
        ({"command": "/usr/bin/env node -p process.env"}, True),
        ({"command": "grep credentials src/env.py"}, True),
    ],
)
def test_a_tool_call_is_left_out_for_the_same_files_as_in_a_folder(tmp_path, arguments, is_kept):
    blocks = [
        {"type": "tool_use", "id": "t", "name": "Tool", "input": arguments},
        {"type": "tool_result", "tool_use_id": "t", "content": "DB=1"},
    ]
    entry = {"parentUuid": None, "type": "assistant", "uuid": "u", "sessionId": "s", "timestamp": "2024-03-05"}
    write(tmp_path, {"s.jsonl": entry | {"message": {"content": blocks}}})
    assert len(items(tmp_path / "s.jsonl")) == 2 * is_kept


def slack_export(folder, channel):
    message = {"type": "message", "text": "Hello", "ts": f"{MARCH}.000200", "user": "U1"}
    day = [message | {"bot_id": None}, message | {"ts": f"{MARCH + 1}.000200", "subtype": "reply_broadcast"}]
    files = {"users.json": [{"id": "U1", "name": "mira"}], "channels.json": [{"id": "C1", "name": "café"}]}
    return write(folder, files | {f"{channel}/2024-03-05.json": day})


def test_a_zip_that_does_not_say_that_its_names_are_utf_8(tmp_path):
    path = zipped(slack_export(tmp_path / "packed", "caf~~"))
    path.write_bytes(path.read_bytes().replace(b"caf~~", "café".encode()))
    assert items(path) == items(slack_export(tmp_path / "unpacked", "café"))
    assert said(path) == [("user", "Hello", True)] * 2


def test_a_flag_for_a_column_makes_the_file_a_table(kg, tmp_path):
    users = slack_export(tmp_path, "café") / "users.json"
    kg("import", users, "--subject", "name", "--predicate", "slack_id", "--value", "id")
    assert [(each["subject"], each["value"]) for each in kg.json("asof")["items"]] == [("mira", "U1")]
