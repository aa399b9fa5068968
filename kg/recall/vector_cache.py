"""Embeddings on disk, by a hash of their space and text, so that a restart does not compute them again."""

import hashlib
import sqlite3
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import orjson

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS embeddings (key INTEGER PRIMARY KEY, space TEXT, model TEXT, vector BLOB, tokens BLOB);
CREATE TABLE IF NOT EXISTS swept (space TEXT PRIMARY KEY, seq INTEGER);
CREATE TABLE IF NOT EXISTS progress (space TEXT PRIMARY KEY, seq INTEGER);
CREATE TABLE IF NOT EXISTS origin (model TEXT, birth TEXT);
"""


def text_key(space_birth: str, text: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{space_birth} {text}".encode(), digest_size=8).digest(), signed=True)


class VectorCache:
    def __init__(self, path: Path, identity: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._model = hashlib.sha256(identity.encode()).hexdigest()[:12]
        self._lock = threading.Lock()
        self._database = sqlite3.connect(path, timeout=30, check_same_thread=False)
        with self._database as database:
            database.executescript(_SCHEMA)
            if database.execute("SELECT DISTINCT model FROM origin").fetchall() != [(self._model,)]:
                database.executescript("DELETE FROM embeddings; DELETE FROM progress; DELETE FROM origin;")
                database.execute("INSERT INTO origin VALUES (?, hex(randomblob(8)))", [self._model])
            # Another whenever the cache starts afresh.
            self.birth: str = database.execute("SELECT min(birth) FROM origin").fetchone()[0]

    def vectors(self, keys: Sequence[int]) -> dict[int, bytes]:
        return self._select("vector", keys)

    def tokens(self, keys: Sequence[int]) -> dict[int, bytes]:
        return self._select("tokens", keys)

    def _select(self, column: str, keys: Sequence[int]) -> dict[int, bytes]:
        query = f"SELECT key, {column} FROM embeddings WHERE key IN (SELECT value FROM json_each(?)) AND model = ?"
        with self._lock:
            return dict(self._database.execute(query, [orjson.dumps(keys).decode(), self._model]))

    def put(
        self, space_birth: str, rows: Sequence[tuple[int, bytes, bytes]], swept_seq: int, unless: Callable[[], bool]
    ) -> None:
        with self._lock, self._database as database:
            # Rows from before an erasure that has been swept may be of erased text.
            later = database.execute("SELECT 1 FROM swept WHERE space = ? AND seq > ?", [space_birth, swept_seq])
            if not (later.fetchone() or unless()):
                values = ((key, space_birth, self._model, vector, tokens) for key, vector, tokens in rows)
                database.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?, ?, ?)", values)
                database.execute("INSERT OR IGNORE INTO swept VALUES (?, ?)", [space_birth, swept_seq])

    def swept(self) -> dict[str, int]:
        """For each space that has vectors, the last erasure whose vectors are gone."""
        with self._lock:
            return dict(self._database.execute("SELECT space, seq FROM swept"))

    def keep_only(self, space_birth: str, keys: Sequence[int], swept_seq: int | None) -> None:
        """With no `swept_seq`, the space itself is gone."""
        with self._lock:
            with self._database as database:
                query = "DELETE FROM embeddings WHERE space = ? AND key NOT IN (SELECT value FROM json_each(?))"
                database.execute(query, [space_birth, orjson.dumps(keys).decode()])
                database.execute("UPDATE swept SET seq = ? WHERE space = ?", [swept_seq, space_birth])
                database.execute("DELETE FROM swept WHERE seq IS NULL")
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @staticmethod
    def delete(path: Path) -> None:
        for ending in ("", "-wal", "-shm"):
            path.with_name(path.name + ending).unlink(missing_ok=True)

    def progress(self) -> dict[str, int]:
        """For each space, the last change up to which all is embedded."""
        with self._lock:
            return dict(self._database.execute("SELECT space, seq FROM progress"))

    def note_progress(self, space_birth: str, seq: int) -> None:
        with self._lock, self._database as database:
            database.execute("INSERT OR REPLACE INTO progress VALUES (?, ?)", [space_birth, seq])

    def close(self) -> None:
        with self._lock:
            self._database.close()
