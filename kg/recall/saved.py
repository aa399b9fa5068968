"""Search indexes on disk from a stop to the next start, so that the first search need not read the whole space."""

import hashlib
import logging
import os
import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import Stemmer

from kg import slots
from kg.recall.index import SpaceIndex
from kg.records import Head
from kg.stores.base import Run

# A smaller index is built in a moment.
FEWEST_ROWS = 2000
# A data folder may have come from somebody else, so a file can name nothing but these.
_PARTS = {
    "array": {"array", "_array_reconstructor"},
    "builtins": {"dict", "list"},
    "collections": {"defaultdict"},
    "kg.directory": {"Directory", "_no_rows"},
    "kg.mentions": {"NameSpotter"},
    "kg.recall.index": {"Numbering", "Table", "_no_numbers"},
    "kg.records": {"Entity"},
    "numpy": {"dtype", "bool", "int8", "int32", "int64", "float32"},
    "numpy._core.numeric": {"_frombuffer"},
}
_log = logging.getLogger(__name__)


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _PARTS.get(module, ()):
            raise pickle.UnpicklingError(f"{module}.{name} is no part of an index")
        return super().find_class(module, name)


def _code() -> str:
    """Other code might have indexed the same items differently."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest() + str(Stemmer.version())


def _name(of: Head | SpaceIndex) -> str:
    return f"{of.birth}-{of.rewritten_seq}"


class SavedIndexes:
    """A file is used only with the code, the vectors and the history that it was made from. It is never needed."""

    def __init__(self, folder: Path, run: Run, vectors_birth: Callable[[], str | None]) -> None:
        self._folder, self._run, self._vectors_birth = folder, run, vectors_birth
        # Now, since an upgrade may replace the files while this process runs.
        self._code = _code()
        self._as_loaded: dict[str, tuple[int, int]] = {}

    def _stamp(self, space: str, seq: int) -> list[Any]:
        changes = self._run("reads/changes_by_number", uids=[slots.of_change(space, seq)])
        return [self._code, self._vectors_birth(), *(row["node"]["hash"] for row in changes)]

    def load(self, index: SpaceIndex) -> None:
        """Into an empty index. Hold its lock."""
        path = self._folder / _name(index)
        if not path.exists():
            return
        try:
            with path.open("rb") as file:
                seq, stamp = _Reader(file).load()
                if stamp == self._stamp(index.space, seq):
                    index.restore(_Reader(file).load())
                    self._as_loaded[path.name] = index.seq, len(index.unembedded)
        except Exception as error:
            _log.warning("a saved index cannot be read (%s), and is built again", type(error).__name__)

    def save(self, index: SpaceIndex, head: Head) -> None:
        path, unfinished = self._folder / _name(index), self._folder / "unfinished"
        if index.rows.size < FEWEST_ROWS or self._as_loaded.get(path.name) == (index.seq, len(index.unembedded)):
            return
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with index.lock, unfinished.open("wb") as file:
                for part in ((head.seq, self._stamp(index.space, head.seq)), index.contents()):
                    pickle.dump(part, file, protocol=5)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        except Exception as error:
            _log.warning("an index was not saved (%s)", type(error).__name__)
            unfinished.unlink(missing_ok=True)

    def keep_only(self, heads: Iterable[Head]) -> None:
        """The others hold what has been erased since."""
        current = set(map(_name, heads))
        for path in self._folder.glob("*"):
            if path.name not in current and path.is_file():
                path.unlink(missing_ok=True)
