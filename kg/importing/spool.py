"""A file's rows and their faults, kept on disk so that memory stays flat, and cut into batches by record time."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kg import instants
from kg.errors import Invalid
from kg.importing.claims_file import FileRow, is_declaration

_BATCH_ROWS = 1000
_BATCH_CHARACTERS = 2_000_000


class Batch(NamedTuple):
    """One change: claims, or a single declaration."""

    rows: list[FileRow]
    recorded_at: int | None


class Spool:
    def __init__(self, rows: Iterable[FileRow], zone: str) -> None:
        # With no name, SQLite uses a temporary file that it removes itself.
        self._db = sqlite3.connect("")
        self._db.executescript(
            """PRAGMA cache_size = -512;
            CREATE TABLE rows (line INTEGER PRIMARY KEY, text, quote, claim, recorded_at);
            CREATE INDEX in_order ON rows (recorded_at, line);
            CREATE TABLE faults (line INTEGER PRIMARY KEY, message);"""
        )
        self.zone, self.total, now = zone, 0, instants.now()
        for row in rows:
            self.total += 1
            fault, at = row.fault, None
            try:
                at = instants.parse(row.recorded_at, zone, "recorded_at").instant if row.recorded_at else None
            except Invalid as error:
                fault = error.detail
            if at is not None and at > now:
                fault = f"recorded_at: {row.recorded_at} is in the future"
            claim = None if fault else json.dumps(row.claim)
            self._db.execute("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", (row.line, row.text, row.quote, claim, at))
            if fault:
                self.refuse(row.line, fault)

    def close(self) -> None:
        self._db.close()

    def refuse(self, line: int, message: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO faults VALUES (?, ?)", (line, message))

    def sound(self, batch: Batch) -> list[FileRow]:
        span = batch.rows[0].line, batch.rows[-1].line
        refused = {line for (line,) in self._db.execute("SELECT line FROM faults WHERE line BETWEEN ? AND ?", span)}
        return [row for row in batch.rows if row.line not in refused]

    def fault_count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM faults").fetchone()[0])

    def faults(self) -> Iterator[tuple[int, str, str]]:
        """Each refused row's line, fault and text."""
        return self._db.execute("SELECT line, message, text FROM faults JOIN rows USING (line) ORDER BY line")

    def batches(self) -> Iterator[Batch]:
        """They depend on the file alone, so each has the same idempotency key in every run."""
        last = instants.EARLIEST
        for (at,) in self._db.execute("SELECT DISTINCT recorded_at FROM rows ORDER BY recorded_at"):
            if at is None:
                yield from (Batch(rows, None) for rows in self._cut(None))
                continue
            # No two changes share a time. Those of one time end on it, so that a read as of then sees them all.
            first = at - sum(1 for _ in self._cut(at)) + 1
            for rows in self._cut(at):
                last = max(first, last + 1)
                yield Batch(rows, last)

    def _cut(self, recorded_at: int | None) -> Iterator[list[FileRow]]:
        rows: list[FileRow] = []
        size = 0
        query = "SELECT line, text, quote, claim FROM rows WHERE recorded_at IS ? AND claim NOT NULL ORDER BY line"
        for line, text, quote, claim in self._db.execute(query, (recorded_at,)):
            row = FileRow(line, text, json.loads(claim), quote=quote)
            full = len(rows) == _BATCH_ROWS or size > _BATCH_CHARACTERS
            if rows and (full or is_declaration(row.claim) or is_declaration(rows[-1].claim)):
                yield rows
                rows, size = [], 0
            rows.append(row)
            size += len(text) + len(claim)
        if rows:
            yield rows
