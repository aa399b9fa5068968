"""ArcadeDB, in this process. One process owns its files. Times are kept as plain integers."""

import math
import os
import re
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout

from kg.errors import Unavailable
from kg.stores.base import Row, Store, T
from kg.stores.java import Java

_INDEXED_PROPERTY = re.compile(r"FOR \(\w+:(\w+)\) (?:REQUIRE |ON \()\w+\.(\w+)")
# Converting a text holds up every other thread, and takes several times its size in memory.
_ROWS_A_TEXT, _LONG_TEXT = 500, 1000
_SIZING_SECONDS = 10


class EmbeddedStore(Store):
    name = "embedded"
    # A change of label moves the node here and rewrites every edge to it.
    browsable = False

    def __init__(self, folder: Path, heap: str) -> None:
        self._java, self._folder = Java(heap), folder
        folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._owner = FileLock(folder.with_suffix(".lock"), thread_local=False)
        try:
            self._owner.acquire(timeout=0)
        except Timeout:
            raise Unavailable(f"another process has the store in {folder} open") from None
        self._json = self._java.load("com.arcadedb.serializer.json.JSONObject")
        self._rows_as_json = self._java.load("com.arcadedb.python.RowBatcher").nextJsonBatch
        factory = self._java.load("com.arcadedb.database.DatabaseFactory")
        if not folder.exists():
            # Made aside and then moved, so that a kill never leaves half a store.
            unfinished = folder.with_suffix(".new")
            shutil.rmtree(unfinished, ignore_errors=True)
            factory(str(unfinished)).create().close()
            unfinished.rename(folder)
        self._database = factory(str(folder)).open()
        self._erased = folder.with_suffix(".erased")
        # Writers that share a page would fail at commit, so they take turns.
        self._writing = threading.Lock()
        self._sized_at = -math.inf
        self._fit_cache()

    def read_text(self, text: str, parameters: Row) -> list[Row]:
        return self._run(self._database.query, text, parameters)

    def write_text(self, work: Callable[[Callable[[str, Row], list[Row]]], T]) -> T:
        with self._writing:
            self._fit_cache()
            self._database.begin()
            try:
                result = work(lambda text, parameters: self._run(self._database.command, text, parameters))
                self._database.commit()
                return result
            finally:
                if self._database.isTransactionActive():
                    self._database.rollback()

    def _run(self, method: Any, text: str, parameters: Row) -> list[Row]:
        # One JSON text each way is many times faster than converting value by value.
        sent = orjson.dumps(parameters).decode()
        results = method("opencypher", text, self._json(sent).toMap())
        rows: list[Row] = []
        while True:
            received = str(self._rows_as_json(results, _ROWS_A_TEXT))
            rows += (some := orjson.loads(received))
            if len(sent) + len(received) > _LONG_TEXT:
                self._java.keep_heap_small()
            if len(some) < _ROWS_A_TEXT:
                return rows

    def _fit_cache(self) -> None:
        if time.monotonic() - self._sized_at > _SIZING_SECONDS:
            self._sized_at = time.monotonic()
            self._java.fit_cache(sum(each.stat().st_size for each in self._folder.glob("*.bucket")))

    def define(self, statements: list[str]) -> None:
        schema = self._database.getSchema()
        for statement in statements:
            # An index gives rows in order only if its property's type is declared. All our keys are text.
            for label, key in _INDEXED_PROPERTY.findall(statement):
                schema.getOrCreateVertexType(label).getOrCreateProperty(key, "STRING")
            self._run(self._database.command, statement, {})

    def expect_erasure(self) -> None:
        """A file remembers it, so that a crash only puts the clearing off until the next close."""
        with self._erased.open("w") as file:
            os.fsync(file.fileno())

    def close(self) -> None:
        with self._writing:
            if clearing := self._erased.exists():
                # Pages keep deleted records in their gaps, and indexes keep deleted keys.
                for statement in ("CHECK DATABASE COMPRESS", "REBUILD INDEX *"):
                    self._database.command("sql", statement).close()
            self._database.close()
            if clearing:
                self._erased.unlink()
        self._owner.release()
