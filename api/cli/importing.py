"""`kg import`: check the whole file, then commit it in batches that a second run does not repeat."""

import hashlib
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from kg.errors import Invalid, KgError
from kg.importing.claims_file import FileRow, read_claims

from . import output
from .connection import Connection, Json

_BATCH_ROWS = 1000
_BATCH_CHARACTERS = 2_000_000
_LONGEST_QUOTED_ROW = 10_000
_FIELD = re.compile(r"claims\[(\d+)]\.?(.*)", re.DOTALL)


class _Import:
    def __init__(self, connection: Connection, path: Path, common: Json) -> None:
        self._connection, self._path, self._common = connection, path, common
        if not path.is_file():
            raise Invalid(str(path), "is not a file")
        with path.open("rb") as file:
            self.id = "import-" + hashlib.file_digest(file, "sha256").hexdigest()[:20]
        self.faults: dict[int, str] = {}

    def batches(self) -> Iterator[list[FileRow]]:
        """They depend on the file alone, so each has the same idempotency key in every run."""
        batch, size = [], 0
        for row in read_claims(self._path):
            batch.append(row)
            size += len(row.text)
            if len(batch) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _key(self, batch: list[FileRow]) -> str:
        return f"{self.id}:{batch[0].line}"

    def loaded_before(self, batch: list[FileRow]) -> int:
        changes = self._connection.call("GET", "/changes", idempotency_key=self._key(batch))["items"]
        return sum(len(change["ids"]) for change in changes)

    def send(self, batch: list[FileRow], dry_run: bool, drop_faulty: bool) -> Json | None:
        self.faults |= {row.line: row.fault for row in batch if row.fault}
        while rows := [row for row in batch if row.line not in self.faults]:
            claims = [row.claim | {"origin": self._origin(row)} for row in rows]
            body = {"claims": claims, "idempotency_key": self._key(batch), "dry_run": dry_run, **self._common}
            try:
                return self._connection.call("POST", "/knowledge", body)
            except KgError as error:
                found = [
                    (_FIELD.fullmatch(each["field"]), each) for each in (error.problem or {}).get("errors", ())
                ]
                if not found or not all(place for place, _ in found):
                    raise
                for place, fault in reversed(found):
                    if place:
                        self.faults[rows[int(place[1])].line] = f"{place[2]}: {fault['message']}".removeprefix(": ")
                if not drop_faulty:
                    return None
        return None

    def _origin(self, row: FileRow) -> Json:
        return {"import_id": self.id, "file": self._path.name, "line": row.line, "row": row.text[:_LONGEST_QUOTED_ROW]}


def run(connection: Connection, arguments: Namespace, common: Json) -> int:
    job = _Import(connection, Path(arguments.file), common)
    total = sum(map(len, job.batches()))
    if not total:
        raise Invalid(arguments.file, "holds no rows")
    connection.ensure_space()
    done: set[int] = set()
    counts = {"loaded": 0, "loaded_before": 0, "conflicts": 0}
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        checking = progress.add_task("Checking", total=total)
        for number, batch in enumerate(job.batches()):
            if before := job.loaded_before(batch):
                done.add(number)
                counts["loaded_before"] += before
            else:
                job.send(batch, dry_run=True, drop_faulty=True)
            progress.advance(checking, len(batch))

        loading = progress.add_task("Loading", total=total)
        for number, batch in enumerate(job.batches()):
            # A row can pass alone and still fail after earlier rows are in, as a name that they made ambiguous does.
            if job.faults and not arguments.skip_invalid:
                break
            if number not in done and (reply := job.send(batch, dry_run=False, drop_faulty=arguments.skip_invalid)):
                counts["loaded"] += len(reply["ids"])
                counts["conflicts"] += len(reply["conflicts"])
            progress.advance(loading, len(batch))
    return _report(job, arguments, connection.space, total, counts)


def _report(job: _Import, arguments: Namespace, space: str, total: int, counts: dict[str, int]) -> int:
    faults = sorted(job.faults.items())
    refused = bool(faults) and not arguments.skip_invalid
    if arguments.json:
        invalid = [{"line": line, "message": message} for line, message in faults]
        output.as_json({"import_id": job.id, "space": space, "rows": total, **counts, "invalid": invalid})
        return int(refused)
    for line, message in faults:
        output.note(f"line {line}: {message}")
    if refused:
        loaded = f"{counts['loaded']:,} rows before them were loaded" if counts["loaded"] else "Nothing was loaded"
        output.note(f"{len(faults):,} of {total:,} rows are invalid. {loaded}; mend them, or pass --skip-invalid.")
        return 1
    asides = {
        "were loaded before": counts["loaded_before"],
        "invalid skipped": len(faults),
        "conflicts opened": counts["conflicts"],
    }
    aside = "".join(f"; {count:,} {what}" for what, count in asides.items() if count)
    print(f"Loaded {counts['loaded']:,} of {total:,} rows into the space {space} as {job.id}{aside}.")
    return 0
