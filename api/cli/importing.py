"""`kg import` of a table: check the whole file, then commit it in batches that a second run does not repeat."""

import hashlib
import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, fields
from itertools import islice
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from kg import instants
from kg.errors import Invalid, KgError, NotFound
from kg.importing.claims_file import ClaimsFile, FileRow, is_declaration
from kg.importing.spool import Batch, Spool
from kg.importing.table import Options

from . import output
from .connection import Connection, Json, segment
from .import_flags import MAPPED

_LONGEST_QUOTED_ROW = 10_000
_MOST_LISTED_IN_JSON = 10_000
_FIELD = re.compile(r"claims\[(\d+)]\.?(.*)", re.DOTALL)


class _Import:
    def __init__(self, connection: Connection, spool: Spool, path: Path, options: Options, common: Json) -> None:
        self._connection, self._spool, self._file, self._common = connection, spool, path.name, common
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        # Only the options in use, so that a release with more of them gives the same id.
        digest.update(
            json.dumps({name: each for name, each in asdict(options).items() if each}, sort_keys=True).encode()
        )
        self.id = "import-" + digest.hexdigest()[:20]
        self.counts = {"loaded": 0, "loaded_before": 0, "conflicts": 0, "redacted": 0}
        self._history: Json = {}

    def precheck(self) -> None:
        for batch in self._batches("Checking"):
            self._precheck(batch)

    def _precheck(self, batch: Batch) -> None:
        from kg.importing.precheck import fault_of

        at = instants.now() if batch.recorded_at is None else batch.recorded_at
        for row in batch.rows:
            if fault := fault_of(row.claim, at, self._spool.zone):
                self._spool.refuse(row.line, fault)

    def check(self, dry_run: bool) -> None:
        for batch in self._missing("Checking"):
            # If a load follows, that does the counting.
            if (reply := self._send(batch, dry_run=True, drop_faulty=True)) and dry_run:
                self.counts["redacted"] += len(reply["redacted"])

    def load(self, skip_invalid: bool) -> None:
        for batch in self._missing("Loading"):
            if reply := self._send(batch, dry_run=False, drop_faulty=skip_invalid):
                self.counts["loaded"] += _rows_in(batch, reply)
                self.counts["conflicts"] += len(reply["conflicts"])
                self.counts["redacted"] += len(reply["redacted"])
            elif not skip_invalid:
                # A row can pass alone and fail after earlier rows are in, as a name that they made ambiguous does.
                return

    def _batches(self, doing: str) -> Iterator[Batch]:
        with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
            task = progress.add_task(doing, total=self._spool.total)
            for batch in self._spool.batches():
                yield batch
                progress.advance(task, len(batch.rows))

    def _missing(self, doing: str) -> Iterator[Batch]:
        """The batches that no earlier run has loaded."""
        self._history = self._connection.call("GET", f"/imports/{self.id}")
        self.counts["loaded_before"] = 0
        for batch in self._batches(doing):
            if self._history["changes"] and (
                changes := self._connection.call("GET", "/changes", idempotency_key=self._key(batch))["items"]
            ):
                self.counts["loaded_before"] += (loaded := _rows_in(batch, changes[0]))
                if loaded < len(batch.rows):
                    self._precheck(batch)  # To list again what that run skipped.
            else:
                yield batch

    def _key(self, batch: Batch) -> str:
        return f"{self.id}:{self._history['rollbacks']}:{batch.rows[0].line}"

    def _send(self, batch: Batch, dry_run: bool, drop_faulty: bool) -> Json | None:
        body = {"import_id": self.id, "idempotency_key": self._key(batch), "dry_run": dry_run, **self._common}
        if batch.recorded_at is not None:
            body["recorded_at"] = instants.iso(batch.recorded_at)
        while rows := self._spool.sound(batch):
            try:
                if is_declaration(first := rows[0].claim):
                    path = f"/predicates/{segment(str(first['predicate']))}"
                    return self._connection.call("PUT", path, body | {"cardinality": first["cardinality"]})
                claims = [row.claim | {"origin": self._origin(row)} for row in rows]
                return self._connection.call("POST", "/knowledge", body | {"claims": claims})
            except KgError as error:
                if not (faults := _row_faults(error, rows)):
                    raise
                for line, message in faults:
                    self._spool.refuse(line, message)
                if not drop_faulty:
                    break
        return None

    def _origin(self, row: FileRow) -> Json:
        quote = (row.quote or row.text)[:_LONGEST_QUOTED_ROW]
        return {"import_id": self.id, "file": self._file, "line": row.line, "row": quote}


def _rows_in(batch: Batch, change: Json) -> int:
    return 1 if is_declaration(batch.rows[0].claim) else len(change["ids"])


def _row_faults(error: KgError, rows: list[FileRow]) -> list[tuple[int, str]]:
    """Empty unless all that the service objects to lies in rows."""
    faults = []
    for each in (error.problem or {}).get("errors", ()):
        field, message = each["field"], each["message"]
        if field == "recorded_at":
            raise Invalid(f"line {rows[0].line}", f"recorded_at: {message}; backfill into a new space, with --space")
        if place := _FIELD.fullmatch(field):
            faults.append((rows[int(place[1])].line, f"{place[2]}: {message}".removeprefix(": ")))
        elif field in ("name", "cardinality"):
            faults.append((rows[0].line, f"{field}: {message}"))
        else:
            return []
    return faults


def _options(arguments: Namespace) -> Options:
    given = vars(arguments)
    mapping = {field: given[field] for field in MAPPED if given[field] is not None}
    return Options(mapping, **{each.name: given[each.name] for each in fields(Options) if each.name != "mapping"})


def _time_zone(connection: Connection) -> str | None:
    """None if there is no such space yet."""
    try:
        return str(connection.call("GET", "")["time_zone"])
    except NotFound:
        return None


def run(connection: Connection, arguments: Namespace, common: Json) -> int:
    path, options = Path(arguments.file), _options(arguments)
    if not path.is_file():
        raise Invalid(str(path), "is not a file")
    if arguments.refused and Path(arguments.refused).exists() and path.samefile(arguments.refused):
        raise Invalid("--refused", "names the file that is being imported")
    file, zone = ClaimsFile(path, options), _time_zone(connection)
    with closing(Spool(file.rows(), zone or "UTC")) as spool:
        if not spool.total:
            raise Invalid(arguments.file, "holds no rows")
        job = _Import(connection, spool, path, options, common)

        def may_load() -> bool:
            tolerated = spool.total - 1 if arguments.skip_invalid else 0
            return not arguments.dry_run and spool.fault_count() <= tolerated

        if zone is None:
            job.precheck()
            if may_load():
                connection.ensure_space()
        if (zone or may_load()) and (arguments.dry_run or not arguments.skip_invalid):
            job.check(arguments.dry_run)
        if may_load():
            job.load(arguments.skip_invalid)
        report = {"import_id": job.id, "space": connection.space, "rows": spool.total, **job.counts}
        return _report(report, file, spool, arguments)


def _write_refused(file: ClaimsFile, spool: Spool, arguments: Namespace) -> str | None:
    """The rows as they were, so that they can be mended and loaded with the same flags."""
    if not (arguments.refused or (arguments.skip_invalid and not arguments.dry_run)):
        return None
    path = Path(arguments.refused or f"{Path(arguments.file).stem}.refused{file.table.suffix}")
    try:
        with path.open("w", encoding=arguments.encoding or "utf-8", newline="") as refused:
            refused.write(file.table.heading)
            refused.writelines(text + "\n" for _, _, text in spool.faults())
    except OSError as error:
        # The rows are in by now, and the report of that must not be lost.
        file.notes["refused"] = f"The invalid rows could not be saved ({error}); run it again with --refused FILE."
        return None
    return str(path)


def _report(report: Json, file: ClaimsFile, spool: Spool, arguments: Namespace) -> int:
    total, faults = spool.total, spool.fault_count()
    refused = faults == total or (faults > 0 and not arguments.skip_invalid)
    saved = _write_refused(file, spool, arguments) if faults else None
    mapping = {field: str(source) for field, source in file.sources.items()}
    if arguments.json:
        listed = islice(spool.faults(), _MOST_LISTED_IN_JSON)
        report |= {"dry_run": arguments.dry_run, "mapping": mapping, "notes": list(file.notes.values())}
        invalid = [{"line": line, "message": message} for line, message, _ in listed]
        output.as_json(report | {"invalid_rows": faults, "invalid": invalid, "refused_file": saved})
        return int(refused)
    if arguments.dry_run or any(source != f"column {field}" for field, source in mapping.items()):
        output.note("Read as " + "; ".join(f"{field}: {source}" for field, source in mapping.items()) + ".")
    for note in file.notes.values():
        output.note(note)
    for line, message, _ in spool.faults():
        output.note(f"line {line}: {message}")
    if refused:
        loaded = f"{report['loaded']:,} rows before them were loaded" if report["loaded"] else "Nothing was loaded"
        advice = "mend them" + (", or pass --skip-invalid" if faults < total else "")
        output.note(f"{faults:,} of {total:,} rows are invalid. {loaded}; {advice}.")
        return 1
    asides = {
        "were loaded before": report["loaded_before"],
        "invalid skipped" + (f" (see {saved})" if saved else ""): faults,
        "conflicts opened": report["conflicts"],
        "secrets redacted": report["redacted"],
    }
    aside = "".join(f"; {count:,} {what}" for what, count in asides.items() if count)
    count = total - faults - report["loaded_before"] if arguments.dry_run else report["loaded"]
    did = "Would load" if arguments.dry_run else "Loaded"
    print(f"{did} {count:,} of {total:,} rows into the space {report['space']} as {report['import_id']}{aside}.")
    return 0
