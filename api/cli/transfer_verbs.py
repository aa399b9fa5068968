"""The verbs that take a whole space out or in: export, restore and migrate."""

import csv
import gzip
import json
import os
import tempfile
import zlib
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from kg import spreadsheet
from kg.errors import Clash, Invalid
from kg.transfer import ledger_file, vault

from . import output
from .connection import Connection, Json, segment
from .verbs import Answer, given

_COLUMNS = (
    "type",
    "subject",
    "predicate",
    "object",
    "value",
    "text",
    "topic",
    "kind",
    "valid_from",
    "valid_to",
    "contested",
    "id",
)


def _opened(path: Path) -> IO[bytes]:
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")  # type: ignore[return-value]


def is_export(name: str) -> bool:
    try:
        with _opened(Path(name)) as file:
            return ledger_file.is_export(file.read(64))
    except (OSError, EOFError, zlib.error):
        return False


def _checked(path: Path) -> Json:
    """The space that the file says it holds."""
    try:
        with _opened(path) as file:
            lines = ledger_file.read(file)
            space = next(lines)[1]
            deque(lines, 0)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise ledger_file.damaged("is cut short or altered") from None
    return space


@contextmanager
def _whole_or_not_at_all(path: Path) -> Iterator[Path]:
    """The file is readable by its owner alone."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        (unfinished := Path(folder, path.name)).touch(0o600)
        yield unfinished
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)


def _save_ledger(connection: Connection, space: str, path: Path) -> Json:
    with _whole_or_not_at_all(path) as unfinished:
        with (gzip.open if path.suffix == ".gz" else open)(unfinished, "wb") as file:
            file.writelines(connection.download(f"/v1/spaces/{segment(space)}/exports/ledger"))
        return _checked(unfinished)


def _items(connection: Connection, path: str, **query: Any) -> Iterator[Json]:
    return (item for page in connection.pages(path, None, **query) for item in page["items"])


def _save_csv(connection: Connection, path: Path, times: Json) -> int:
    count = 0
    with _whole_or_not_at_all(path) as unfinished, unfinished.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for item in (each for listed in ("/knowledge", "/memories") for each in _items(connection, listed, **times)):
            if isinstance(item.get("value"), dict | list | bool):
                item["value"] = json.dumps(item["value"], ensure_ascii=False)
            writer.writerow(spreadsheet.inert(item.get(name)) for name in _COLUMNS)
            count += 1
    return count


def _save_vault(connection: Connection, path: Path, times: Json) -> int:
    entities, facts, memories = (
        list(_items(connection, each, **times)) for each in ("/entities", "/timeline", "/memories")
    )
    mentions = {
        each["id"]: [memory["id"] for memory in _items(connection, "/memories", entity=each["id"], **times)]
        for each in entities
        if memories
    }
    vault.write(path, notes := vault.notes(entities, facts, memories, mentions))
    return len(notes)


def _saying(sentence: str, **reply: Any) -> Answer:
    return reply, lambda _: print(output.plain(sentence))


def export(connection: Connection, arguments: Namespace) -> Answer:
    path, times = Path(arguments.file), given(arguments, "valid_at", "known_at")
    form = arguments.format or ("csv" if path.suffix.lower() == ".csv" else "ledger")
    if not path.parent.is_dir():
        raise Invalid(str(path.parent), "is not a folder")
    if form == "ledger":
        if times or path.is_dir():
            raise Invalid("--format", "a ledger is one file, with all times; give csv or obsidian for a snapshot")
        space = _save_ledger(connection, connection.space, path)
        said = f"Wrote {path}: {space['seq']:,} changes, up to the hash {space['hash']}"
        return _saying(said, file=str(path), seq=space["seq"], hash=space["hash"])
    pinned = connection.call("GET", "/predicates", limit=1, **times)
    save, noun = (_save_csv, "rows") if form == "csv" else (_save_vault, "notes")
    count = save(connection, path, {name: pinned[name] for name in ("valid_at", "known_at")})
    return _saying(f"Wrote {count:,} {noun} to {path}", file=str(path), count=count)


def restore(connection: Connection, arguments: Namespace) -> Answer:
    def show(reply: Json) -> None:
        print(f"Restored the space {connection.space}: {reply['seq']:,} changes, up to the hash {reply['hash']}")
        if reply["erased_again"]:
            output.note("What this store has erased since the export was erased again.")

    path = Path(arguments.file)
    space = _checked(path)
    if arguments.dry_run:
        return _saying("The export is whole. Nothing was restored.", seq=space["seq"], hash=space["hash"])
    with _opened(path) as file:
        reply = connection.upload(
            "/restorations", file, ledger_file.MEDIA_TYPE, despite_erasure=arguments.despite_erasure
        )
    return reply, show


def migrate(connection: Connection, arguments: Namespace) -> Answer:
    # Only this verb opens a store in the command's own process.
    from kg.transfer.migration import Target

    stored, report = connection.call("GET", "/v1/exports/keys"), []
    keys = stored["items"]
    with Target(arguments.to, os.environ) as target, tempfile.TemporaryDirectory() as folder:
        for name in [space["name"] for space in _items(connection, "/v1/spaces")]:
            space = _save_ledger(connection, name, path := Path(folder, "space.jsonl"))
            report.append(
                {"space": name, "seq": space["seq"], "hash": space["hash"], "copied": target.take_space(space, path)}
            )
        target.take_keys(keys, stored["erased_spaces"])
    now = {space["name"]: space["hash"] for space in _items(connection, "/v1/spaces")}
    if now != {each["space"]: each["hash"] for each in report}:
        raise Clash("something was written during the migration; stop the writers, and migrate to an empty store")

    def show(reply: Json) -> None:
        output.table(
            ["space", "changes", "note"],
            ([each["space"], str(each["seq"]), "copied" if each["copied"] else "was there"] for each in report),
        )
        print(f"{len(report):,} spaces and {len(keys):,} keys are in the new store. The old one is unchanged.")

    return {"spaces": report, "keys": len(keys)}, show
