"""The Java runtime that comes with ArcadeDB: its start, and how much memory it takes."""

import gc
import re
from pathlib import Path
from typing import Any

from kg.errors import Invalid, Unavailable

_MEGABYTE = 2**20
_USUAL_HEAP_MB, _LEAST_LIMIT_MB, _LEAST_CACHE_MB = 376, 512, 112
_OPTIONS = (
    "-Darcadedb.txWalFlush=2",  # Without this a commit does not reach the disk.
    f"-Darcadedb.maxPageRAM={_LEAST_CACHE_MB}",
    "-XX:+UseSerialGC",  # The smallest in memory, and the fastest on few cores.
    # The heap grows only with the page cache, or while a very large change needs it, and is then given back.
    f"-Xms{_USUAL_HEAP_MB}m",
    "-XX:MinHeapFreeRatio=25",
    "-XX:MaxHeapFreeRatio=40",
    "-XX:-ShrinkHeapInSteps",
    "-XX:+UseCompactObjectHeaders",
    # A collection stops every read for as long as it copies. So each has little to copy, and never the 64 kB pages.
    "-Xmn12m",
    "-XX:MaxTenuringThreshold=0",
    "-XX:PretenureSizeThreshold=60k",
    "-XX:TLABSize=48k",
    "-XX:-ResizeTLAB",
    "-Xrs",  # Signals are Python's, so that a server can finish its requests.
    "--enable-native-access=ALL-UNNAMED",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "--add-opens=java.base/java.nio.channels.spi=ALL-UNNAMED",
    "--add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED",
)


class Java:
    """The first one in a process starts the runtime, with its limit on the heap."""

    def __init__(self, heap: str) -> None:
        size = re.fullmatch(r"([1-9]\d*)([mg])", heap.lower())
        if not size or (size[2] == "m" and int(size[1]) < _LEAST_LIMIT_MB):
            raise Invalid("KG_HEAP", f"must be {_LEAST_LIMIT_MB}m or more, written as 800m or 4g")
        self.load = _start(heap)
        self._runtime = self.load("java.lang.Runtime").getRuntime()
        self._collect_above: float = _USUAL_HEAP_MB * _MEGABYTE

    def keep_heap_small(self) -> None:
        """Left to itself the heap grows to its limit before old garbage is collected."""
        if self._runtime.totalMemory() > self._collect_above:
            self._runtime.gc()
            self._collect_above = max(_USUAL_HEAP_MB * _MEGABYTE, 1.3 * self._runtime.totalMemory())

    def fit_cache(self, record_bytes: int) -> None:
        """A hub's edges lie all over the store. The versions are two fifths of its records, and should stay at hand."""
        pages = self.load("com.arcadedb.engine.PageManager")
        # The setting is read only when a database opens, and a store can grow a hundredfold after that.
        limit = pages.class_.getDeclaredField("maxRAM")
        limit.setAccessible(True)
        wanted = min(record_bytes * 2 // 5, self._runtime.maxMemory() // 4)
        limit.setLong(pages.INSTANCE, max(_LEAST_CACHE_MB * _MEGABYTE, wanted))


def _start(heap: str) -> Any:
    """Gives what loads a class by its name."""
    try:
        import jpype
        from arcadedb_embedded import jvm
    except ImportError:
        raise Unavailable("the embedded store is not built for this platform; set KG_NEO4J_URI to use Neo4j") from None
    if not jpype.isJVMStarted():
        jars = [str(jar) for jar in Path(jvm.get_jar_path()).glob("*.jar")]
        jpype.startJVM(jvm.get_bundled_jre_lib_path(), f"-Xmx{heap}", *_OPTIONS, classpath=jars, interrupt=False)
        # After each of Python's collections JPype would size up the whole heap, and often stop for Java's too.
        gc.callbacks[:] = [each for each in gc.callbacks if getattr(each, "__module__", "") != "_jpype"]
        # ArcadeDB's own logger is talkative and writes to the working folder.
        jpype.JClass("com.arcadedb.log.LogManager").instance().setLogger(jpype.JClass("com.arcadedb.log.Slf4jLogger")())
        jpype.JClass("java.util.logging.Logger").getLogger("").setLevel(jpype.JClass("java.util.logging.Level").SEVERE)
    return jpype.JClass
