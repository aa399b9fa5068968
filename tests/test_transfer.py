"""Export and restore, migration, backups, and the snapshots for people."""

import csv
import gzip
import hashlib
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg import instants
from kg.engine import ADMIN, Call
from kg.errors import Clash, Invalid, NotFound
from kg.operations import OPERATIONS
from kg.transfer import backups
from tests.generators import seeded
from tests.support import ADMIN_KEY, Command, Server, Space, claim, new_name
from tests.test_erasure import everything_stored
from tests.test_pipeline import opened
from tests.test_undo import history

FORMAT_1 = Path(__file__).parent / "data" / "export_1.jsonl"


def exported(space):
    return b"".join(OPERATIONS["export_ledger"](Call(space.engine, ADMIN, space.name), {}).chunks()).decode()


def restored(engine, text, **more):
    copy = Space(engine)
    copy.restore(ledger=text, **more)
    return copy


def every_answer(space):
    """With ids and record times. Where a list's cursor would name the space, it is left out."""
    changes = space.all_pages("find_changes")
    found = [changes, space.get_space()["hash"]]
    for change in changes[::-4]:
        times = {"known_at": change["recorded_at"], "valid_at": "2022"}
        lists = [space.get_history(type=kind, **times) for kind in ("knowledge", "memory")]
        lists += [
            ask(**times) for ask in (space.find_entities, space.find_events, space.find_held, space.find_predicates)
        ]
        found += [page["items"] for page in (*lists, space.find_conflicts(status="all", **times))]
        found += [space.get_lineage(id=each["id"], **times) for each in lists[0]["items"][:2]]
    return found


@pytest.fixture(scope="module")
def stores(neo4j_environment, tmp_path_factory):
    with (
        opened(tmp_path_factory.mktemp("a"), {}) as embedded,
        opened(tmp_path_factory.mktemp("b"), neo4j_environment) as neo4j,
    ):
        yield embedded, neo4j


@seeded(4)
@given(random=st.randoms(use_true_random=True))
def test_embedded_to_neo4j_to_embedded_gives_the_same_answers_and_hash(stores, random):
    first = history(stores[0], random, 25)
    first.curate()
    if versions := first.get_history()["items"]:
        first.erase(ids=[random.choice(versions)["id"]], dry_run=False)
    second = restored(stores[1], exported(first))
    third = restored(stores[0], exported(second))
    assert every_answer(first) == every_answer(second) == every_answer(third)
    for each in (second, third):
        each.say(claim("Bo", "lives_in", "Accra"))
        assert each.verify(hash=first.get_space()["hash"])["faults"] == []


def test_an_export_of_format_1_opens(engine):
    space = restored(engine, FORMAT_1.read_text("utf-8"))
    assert space.values("Mira", "lives_in", valid_at="2023") == ["Turin"]
    assert space.values("Mira", "lives_in", valid_at="2023", known_at="2025-02") == ["Oslo"]
    assert (space.verify()["faults"], space.get_space()["time_zone"]) == ([], "Europe/Oslo")
    assert (
        space.say(claim("Mira", "lives_in", "Oslo", "2020"), idempotency_key="first", recorded_at="2025-01")["change"][
            "seq"
        ]
        == 1
    )


def resealed(text):
    body = "".join(text.splitlines(keepends=True)[:-1])
    return f'{body}{{"end":{{"sha256":"{hashlib.sha256(body.encode()).hexdigest()}"}}}}\n'


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[:-150],
        lambda text: text[: text.index('{"end"')],
        lambda text: text.replace("Oslo", "Bern"),
        lambda text: resealed(text.replace("Turin", "Bern")),
        lambda text: resealed(re.sub(r'\{"claim".*\n', "", text, count=1)),
        lambda text: resealed(text.replace('"digests"', '"other"')),
        lambda text: resealed(text.replace('"erstwhile_export":1', '"erstwhile_export":2')),
        lambda text: text + text,
    ],
)
def test_a_truncated_or_altered_export_is_refused_before_anything_is_written(engine, spoil):
    call = Call(engine, ADMIN, new_name())
    with pytest.raises(Invalid, match="nothing was restored"):
        OPERATIONS["restore"](call, {"ledger": spoil(FORMAT_1.read_text("utf-8"))})
    with pytest.raises(NotFound):
        engine.head(call.space)


def test_an_export_is_one_snapshot_and_restores_only_into_an_empty_space(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"))
    chunks = OPERATIONS["export_ledger"](Call(space.engine, ADMIN, space.name), {}).chunks()
    begun = next(chunks) + next(chunks)
    space.say(claim("Mira", "lives_in", "Lima", "2024"))
    text = (begun + b"".join(chunks)).decode()
    assert restored(space.engine, "\ufeff" + text.replace("\n", "\r\n")).values("Mira") == ["Oslo"]
    with pytest.raises(Clash):
        space.restore(ledger=text)


def test_what_has_been_erased_since_is_erased_again(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"), claim("Zita", "age", value=3))
    secret = space.say(claim("Mira", "lives_in", "Zermatt", "2024"), reason="Zermatt, she says")["ids"]
    text = exported(space)
    space.erase(ids=secret, entities=["Zita"], dry_run=False)
    copy = restored(space.engine, text)
    assert (copy.values("Mira"), copy.verify()["faults"]) == (["Oslo"], [])
    assert not re.search("zermatt|zita", everything_stored(copy))
    space.erase(whole_space=True, dry_run=False)
    with pytest.raises(Clash):
        restored(space.engine, text)
    assert restored(space.engine, text, despite_erasure=True).values("Mira") == ["Oslo"]


def test_backups_are_made_when_due_rotate_and_restore(space, tmp_path, monkeypatch):
    engine = space.engine
    monkeypatch.setattr(engine, "settings", replace(engine.settings, backup_dir=str(tmp_path), backup_keep="2"))
    monkeypatch.setattr(engine, "heads", lambda: [engine.head(space.name)])
    for days, writes in ((0, True), (0, True), (2, False), (2, False), (2, True)):
        monkeypatch.setattr(engine, "clock", lambda clock=engine.clock, days=days: clock() + days * instants.DAY)
        if writes:
            space.remember(new_name())
        backups.make_due_backups(engine)
    listed = space.find_backups()["items"]
    assert [each["seq"] for each in listed] == [3, 2]
    assert (
        restored(engine, gzip.decompress((tmp_path / listed[0]["file"]).read_bytes()).decode()).get_space()["seq"] == 3
    )


def test_the_command_migrates_all_spaces_and_keys_and_refuses_a_cut_file(tmp_path):
    with Server(tmp_path / "old", {}) as old:
        kg = Command(old)
        kg("add", "Mira", "lives_in", "Oslo")
        old.space("empty")
        secret = kg.json("keys", "create", "--role", "reader")["secret"]
        kg("export", file := tmp_path / "all.jsonl.gz")
        kg("import", file, "--space", "copy")
        file.write_bytes(file.read_bytes()[:-20])
        assert "cut short" in kg("import", file, "--space", "cut", code=1).stderr
        assert [each["copied"] for each in kg.json("migrate", "--to", tmp_path / "new")["spaces"]] == [True] * 3
        hashes = [each["hash"] for each in old.http.get("/v1/spaces").json()["items"]]
    with Server(tmp_path / "new", {}) as new:
        assert [each["hash"] for each in new.client(ADMIN_KEY).get("/v1/spaces").json()["items"]] == hashes
        assert "Oslo" in kg("asof", KG_URL=new.url, KG_KEY=secret).stdout


def test_a_snapshots_cells_stay_text(kg, tmp_path):
    kg("add", "=Łódź", "balance", "--value", "-5", "--from", "2020", "--to", "2022")
    kg("add", "@SUM(A1)", "--from", "2020")
    kg("export", tmp_path / "then.csv", "--valid-at", "2021")
    with (tmp_path / "then.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["subject"], row["value"], row["text"][:2]) for row in csv.DictReader(file)] == [
            ("'=Łódź", "-5", "'="),
            ("", "", "'@"),
        ]


def test_a_vaults_links_work_and_what_is_erased_goes_at_the_next_export(kg, tmp_path):
    kg("add", "AC/DC", "likes", "AC?DC")
    kg("add", "../Zita", "knows", "AC/DC")
    kg("add", "Ask AC/DC about ![[Elsewhere]] <script>")
    (tmp_path / "Mine.md").write_text("Mine")

    def notes():
        kg("export", tmp_path, "--format", "obsidian")
        return {path.relative_to(tmp_path).as_posix(): path.read_text("utf-8") for path in tmp_path.rglob("*.md")}

    before = notes()
    links = {f"{target}.md" for text in before.values() for target in re.findall(r"\[\[(.*?)[|\]]", text)}
    assert (len(before), links) == (5, before.keys() - {"Mine.md"})
    kg("erase", "--entity", "../Zita", "--yes")
    after = notes()
    assert ("Zita" in str(after), len(after), after["Mine.md"]) == (False, 4, "Mine")
