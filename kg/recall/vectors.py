"""The embedding model, and the thread that gives every indexed text its vector."""

import logging
import os
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from itertools import islice
from typing import Literal

import numpy as np

from kg.engine import Engine
from kg.errors import Clash, NotFound, Unavailable
from kg.recall.index import SpaceIndex
from kg.recall.indexes import Indexes
from kg.recall.models import Embedder, Embedding, EndpointEmbedder, LocalEmbedder
from kg.recall.vector_cache import VectorCache, text_key
from kg.records import Head
from kg.settings import Settings

Status = Literal["ready", "loading", "unavailable", "off"]
Started = list[Future[list[tuple[int, bytes, bytes]]]]
RETRY_SECONDS = 5.0
_LONGEST_RETRY_SECONDS = 120.0
_WAIT_FOR_MODEL_SECONDS = 5.0
# A write of more items is a bulk load. A local model would compete with it, and waits until such writes pause.
FEW = 32
_SHORT = 400
_GATHER_SECONDS = 0.2
_QUIET_SECONDS = 0.75
_ROWS_A_STEP = 256
_log = logging.getLogger(__name__)


class Vectors:
    def __init__(self, engine: Engine, settings: Settings, indexes: Indexes) -> None:
        self._engine, self._settings, self._indexes = engine, settings, indexes
        self.status: Status = "off" if settings.embedding_model == "off" else "loading"
        self.embedder: Embedder | None = None
        self.cache: VectorCache | None = None
        self.embed_query = lru_cache(maxsize=1024)(self._embed_query)
        # For each space that has some: about how many vectors are missing, and the last change that added to them.
        self._backlog: dict[str, tuple[int, int]] = {}
        self._lock, self._sweeping = threading.Lock(), threading.Lock()
        self._cache_file = settings.data / "vectors.sqlite"
        self._work, self._model_tried, self._closing = (threading.Event() for _ in range(3))
        self._bulk_at = self._silent_until = self._model_due = 0.0
        self._pool = ThreadPoolExecutor(min(4, os.cpu_count() or 1), "embedding")
        # Apart, so that no writer queues behind the backlog.
        self._writers_pool = ThreadPoolExecutor(min(4, os.cpu_count() or 1), "embedding for writers")
        self._worker = threading.Thread(target=self._fill_forever, name="vectors", daemon=True)
        if self.status != "off":
            self._worker.start()

    def pending(self) -> int:
        with self._lock:
            return sum(count for count, _ in self._backlog.values())

    def hold_off(self) -> None:
        if isinstance(self.embedder, LocalEmbedder):
            self._bulk_at = time.monotonic()

    def start_early(self, index: SpaceIndex, texts: set[str]) -> Started:
        """Where a search is likely to follow, a short write's vectors are made while it commits."""
        if not (self.cache and isinstance(self.embedder, LocalEmbedder) and sum(map(len, texts)) < _SHORT):
            return []
        keyed = {text_key(index.birth, text): text for text in texts}
        stored = self.cache.vectors(list(keyed))
        return [self._writers_pool.submit(self._embed, [each]) for each in keyed.items() if each[0] not in stored]

    def finish_early(self, index: SpaceIndex, started: Started) -> None:
        if self.cache and index.searched:
            made = [each for future in started for each in future.result()]
            self.cache.put(index.birth, made, index.rewritten_seq, unless=lambda: index.retired)
            self._fill_from_cache(index, list(islice(reversed(index.unembedded), FEW)))

    def delete_unopened_cache(self) -> None:
        """With no model it cannot be opened, so erased text's vectors go only with all the others."""
        with self._sweeping:
            if self.cache is None:
                VectorCache.delete(self._cache_file)

    def sweep(self, heads: Mapping[str, Head]) -> None:
        """Take erased text's vectors out of the cache. `heads` has every space, by its birth."""
        with self._sweeping:
            if self.cache is None:
                return
            for birth, swept_seq in self.cache.swept().items():
                if birth not in heads:
                    self.cache.keep_only(birth, [], None)
                elif swept_seq < heads[birth].rewritten_seq:
                    index = self._indexes.up_to(self._engine.head(heads[birth].name))
                    with index.lock:
                        self.cache.keep_only(birth, index.rows["key"].tolist(), index.rewritten_seq)

    def wait_for_model(self) -> None:
        if self.status == "loading" and not self._closing.is_set():
            self._model_due = self._model_due or time.monotonic() + _WAIT_FOR_MODEL_SECONDS
            self._model_tried.wait(max(0, self._model_due - time.monotonic()))

    def prepare(self, index: SpaceIndex) -> None:
        """Before a search: take what the cache has, compute a few more vectors, and leave the rest for later."""
        index.searched = True
        self.wait_for_model()
        if not (index.unembedded and self.embedder):
            return
        if index.space not in self._backlog or not index.vectors.size:
            self._fill_from_cache(index, list(index.unembedded))
        # Once for each change, or a text that the model refuses would slow every search.
        if 0 < len(index.unembedded) <= FEW and self.status == "ready" and index.seq > index.tried_seq:
            index.tried_seq = index.seq
            self._fill(index, list(index.unembedded))
        if index.unembedded and index.space not in self._backlog:
            self.note_backlog(index.space, len(index.unembedded), index.seq)

    def _embed_query(self, query: str) -> Embedding:
        if self.embedder is None or time.monotonic() < self._silent_until:
            raise Unavailable("no embedding model")
        started = time.monotonic()
        try:
            return self.embedder.embed([query])[0]
        except Exception:
            # A model that hangs makes one search wait, not all of them.
            self._silent_until = time.monotonic() + 5 * (time.monotonic() - started)
            raise

    def close(self) -> None:
        self._closing.set()
        self._work.set()
        # A download cannot be interrupted, and touches nothing that closes here.
        if self.cache:
            self._worker.join()
        self._pool.shutdown()
        self._writers_pool.shutdown()
        if self.cache:
            self.cache.close()

    def note_backlog(self, space: str, count: int, seq: int) -> None:
        if self.status != "off" and count:
            with self._lock:
                earlier, earlier_seq = self._backlog.get(space, (0, 0))
                self._backlog[space] = earlier + count, max(seq, earlier_seq)
            self._work.set()

    def _fill_forever(self) -> None:
        pause = RETRY_SECONDS
        while True:
            self._work.clear()
            if self._closing.is_set():
                return
            try:
                if self.cache is None:
                    self._load_model()
                    # Another process may have erased something while the cache was closed.
                    self.sweep({head.birth: head for head in self._engine.heads()})
                done = [self._fill_space(space) for space in list(self._backlog)]
                self.status = "ready" if all(done) else self.status
            except Exception as error:
                # The type alone: an endpoint's message may quote the text.
                _log.warning("vectors cannot be made now (%s); keyword recall goes on", type(error).__name__)
                done = [False]
                self.status = self.status if self.cache else "unavailable"
            self._model_tried.set()
            if self.cache is None:
                self._closing.wait(pause)
            else:
                self._work.wait(None if all(done) else pause)
                self._closing.wait(_GATHER_SECONDS)
            pause = RETRY_SECONDS if all(done) else min(2 * pause, _LONGEST_RETRY_SECONDS)

    def _load_model(self) -> None:
        settings = self._settings
        if settings.embedding_url:
            embedder: Embedder = EndpointEmbedder(
                settings.embedding_model, settings.embedding_url, settings.embedding_key
            )
        else:
            embedder = LocalEmbedder(settings.embedding_model)
        if self._closing.is_set():
            return
        with self._sweeping:
            cache = VectorCache(self._cache_file, embedder.identity)
            progress = cache.progress()
            for head in self._engine.heads():
                self.note_backlog(head.name, max(0, head.seq - progress.get(head.birth, 0)), head.seq)
            self.cache, self.embedder, self.status = cache, embedder, "ready"
        self._model_tried.set()

    def _fill_space(self, space: str) -> bool:
        """False if some text could not be embedded."""
        failed: set[int] = set()
        index = None
        while self.cache and not self._closing.is_set():
            try:
                if index is None or index.retired or index.seq < self._backlog[space][1]:
                    index = self._indexes.up_to(self._engine.head(space))
            except (NotFound, Clash):
                del self._backlog[space]
                return True
            if time.monotonic() < self._bulk_at + _QUIET_SECONDS:
                self._closing.wait(_QUIET_SECONDS / 10)
                continue
            with index.lock:
                rows = list(islice((row for row in index.unembedded if row not in failed), _ROWS_A_STEP))
                with self._lock:
                    seq = self._backlog[space][1]
                    if index.seq < seq:
                        continue
                    self._backlog[space] = len(index.unembedded), seq
                    if not index.unembedded:
                        del self._backlog[space]
                        self.cache.note_progress(index.birth, index.seq)
            if not rows:
                self._indexes.evict()
                return not failed
            missed = self._fill(index, rows)
            failed |= missed
            if self.status == "unavailable":
                return False
        return True

    def _fill_from_cache(self, index: SpaceIndex, rows: list[int]) -> dict[int, tuple[int, str]]:
        """Gives the key and text of each row that the cache lacks."""
        missing: dict[int, tuple[int, str]] = {}
        for first in range(0, len(rows), 5000):
            with index.lock:
                keys = {
                    row: int(index.rows["key"][row]) for row in rows[first : first + 5000] if row in index.unembedded
                }
                stored = self.cache.vectors(list(keys.values())) if self.cache else {}
                if found := [row for row, key in keys.items() if key in stored]:
                    vectors = np.frombuffer(b"".join(stored[keys[row]] for row in found), np.int8)
                    index.set_vectors(found, vectors.reshape(len(found), -1))
                missing |= {row: (key, index.unembedded[row]) for row, key in keys.items() if key not in stored}
        return missing

    def _fill(self, index: SpaceIndex, rows: list[int]) -> set[int]:
        """Gives the rows that could not be embedded."""
        missing = self._fill_from_cache(index, rows)
        texts = list(dict(missing.values()).items())
        if not (texts and self.embedder and self.cache):
            return set(missing)
        size = self.embedder.batch_size
        batches = [texts[first : first + size] for first in range(0, len(texts), size)]
        results = self._pool.map(self._embed, batches) if len(batches) > 2 else map(self._embed, batches)
        made = [each for result in results for each in result]
        self.cache.put(index.birth, made, index.rewritten_seq, unless=lambda: index.retired)
        # A model that takes a plain word is up, whatever else it has refused.
        self.status = "ready" if made or self._embed([(0, "ready")]) else "unavailable"
        return set(self._fill_from_cache(index, list(missing)))

    def _embed(self, texts: list[tuple[int, str]]) -> list[tuple[int, bytes, bytes]]:
        try:
            found = self.embedder.embed([text for _, text in texts]) if self.embedder else []
            return [(key, each.vector.tobytes(), each.tokens) for (key, _), each in zip(texts, found, strict=True)]
        except Exception as error:
            # One text that a model refuses must not hold up the others, unless it cannot be reached at all.
            if len(texts) == 1 or "Connection" in type(error).__name__ or "Timeout" in type(error).__name__:
                _log.warning(
                    "%d texts were not embedded (%s); they will be tried again", len(texts), type(error).__name__
                )
                return []
            return [each for text in texts for each in self._embed([text])]
