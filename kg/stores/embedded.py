"""ArcadeDB, in this process. One process owns its files. Times are kept as plain integers."""

import gc
import os
import re
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout

from kg.errors import Invalid, Unavailable
from kg.stores.base import Row, Store, T

_INDEXED_PROPERTY = re.compile(r"FOR \(\w+:(\w+)\) (?:REQUIRE |ON \()\w+\.(\w+)")
# Converting a text holds up every other thread, and takes several times its size in memory.
_ROWS_A_TEXT, _LONG_TEXT = 500, 1000
_ENOUGH_HEAP = re.compile(r"[1-9]\d*g|(25[6-9]|2[6-9]\d|[3-9]\d\d|[1-9]\d{3,})m", re.IGNORECASE)
_USUAL_HEAP = 400e6
_JAVA_OPTIONS = (
    "-Darcadedb.txWalFlush=2",  # Without this a commit does not reach the disk.
    "-XX:+UseSerialGC",  # The smallest in memory, and the fastest on few cores.
    # The heap stays small, grows only while a very large change needs it, and is then given back.
    "-Darcadedb.maxPageRAM=112",
    "-Xms176m",
    "-Xmn128m",
    "-XX:MinHeapFreeRatio=20",
    "-XX:MaxHeapFreeRatio=40",
    "-XX:-ShrinkHeapInSteps",
    "-XX:+UseCompactObjectHeaders",
    "-Xrs",  # Signals are Python's, so that a server can finish its requests.
    "--enable-native-access=ALL-UNNAMED",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "--add-opens=java.base/java.nio.channels.spi=ALL-UNNAMED",
    "--add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED",
)


def _start_java(heap: str) -> Any:
    """Start the Java runtime that comes with ArcadeDB, and return its class loader."""
    try:
        import jpype
        from arcadedb_embedded import jvm
    except ImportError:
        raise Unavailable("the embedded store is not built for this platform; set KG_NEO4J_URI to use Neo4j") from None
    if not jpype.isJVMStarted():
        jars = [str(jar) for jar in Path(jvm.get_jar_path()).glob("*.jar")]
        jpype.startJVM(jvm.get_bundled_jre_lib_path(), f"-Xmx{heap}", *_JAVA_OPTIONS, classpath=jars, interrupt=False)
        # After each of Python's collections JPype would size up the whole heap, and often stop for Java's too.
        gc.callbacks[:] = [each for each in gc.callbacks if getattr(each, "__module__", "") != "_jpype"]
        # ArcadeDB's own logger is talkative and writes to the working folder.
        jpype.JClass("com.arcadedb.log.LogManager").instance().setLogger(jpype.JClass("com.arcadedb.log.Slf4jLogger")())
        jpype.JClass("java.util.logging.Logger").getLogger("").setLevel(jpype.JClass("java.util.logging.Level").SEVERE)
    return jpype.JClass


class EmbeddedStore(Store):
    name = "embedded"
    # A change of label moves the node here and rewrites every edge to it.
    browsable = False

    def __init__(self, folder: Path, heap: str) -> None:
        if not _ENOUGH_HEAP.fullmatch(heap):
            raise Invalid("KG_HEAP", "must be 256m or more, written as 512m or 4g")
        folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._owner = FileLock(folder.with_suffix(".lock"), thread_local=False)
        try:
            self._owner.acquire(timeout=0)
        except Timeout:
            raise Unavailable(f"another process has the store in {folder} open") from None
        java = _start_java(heap)
        self._json = java("com.arcadedb.serializer.json.JSONObject")
        self._rows_as_json = java("com.arcadedb.python.RowBatcher").nextJsonBatch
        self._runtime, self._collect_above = java("java.lang.Runtime").getRuntime(), _USUAL_HEAP
        factory = java("com.arcadedb.database.DatabaseFactory")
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

    def read_text(self, text: str, parameters: Row) -> list[Row]:
        return self._run(self._database.query, text, parameters)

    def write_text(self, work: Callable[[Callable[[str, Row], list[Row]]], T]) -> T:
        with self._writing:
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
                self._keep_heap_small()
            if len(some) < _ROWS_A_TEXT:
                return rows

    def _keep_heap_small(self) -> None:
        """Left to itself the heap grows to its limit before old garbage is collected."""
        if self._runtime.totalMemory() > self._collect_above:
            self._runtime.gc()
            self._collect_above = max(_USUAL_HEAP, 1.3 * self._runtime.totalMemory())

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
