"""What one process keeps for recall, and how it hears of the changes that it makes."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial

from kg.directory import Directory
from kg.engine import Engine
from kg.recall import feed, passages
from kg.recall.index import SpaceIndex
from kg.recall.indexes import Indexes
from kg.recall.models import Reranker
from kg.recall.saved import SavedIndexes
from kg.recall.served import ServedLog
from kg.recall.vectors import FEW, Started, Vectors
from kg.records import Head, Touched
from kg.settings import Settings

SWEEP_SECONDS = 60.0
_log = logging.getLogger(__name__)


class Recall:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self.served, run = ServedLog(engine), engine.store.read
        saved = SavedIndexes(settings.data / "indexes", run, self._vectors_birth)
        self.indexes = Indexes(run, int(settings.index_mb) * 10**6, saved)
        # Only where no other process can erase, since a stopped one would keep the text on its disk.
        self._saves = not settings.neo4j_uri
        self.vectors = Vectors(engine, settings, self.indexes)
        self._rerank_model = settings.rerank_model
        self._reranker: Reranker | None = None
        self._engine, self._closing = engine, threading.Event()
        self._sweeper = threading.Thread(target=self._sweep_forever, name="sweeper", daemon=True)
        self._sweeper.start()

    def index(self, head: Head) -> SpaceIndex:
        """The space's index, holding every change up to this head."""
        return self.indexes.up_to(head)

    def committing(self, before: Head, touched: Touched, directory: Directory) -> Callable[[], None]:
        """Told of each change that this process is about to store. Gives what to call once it has."""
        index, started = self.indexes.held(before), Started()
        if index and index.searched and touched.size <= FEW:
            started = self.vectors.start_early(index, passages.of_change(touched, directory))
        return partial(self._committed, before, before.seq + 1, touched, started)

    def _committed(self, before: Head, seq: int, touched: Touched, started: Started) -> None:
        count = touched.size
        if count > FEW:
            self.vectors.hold_off()
        if index := self.indexes.held(before):
            feed.hand_over(index, seq, touched)
            wait(started)
            if count <= FEW and index.seq == seq - 1 and index.lock.acquire(blocking=False):
                try:
                    feed.take_handed(index)
                    self.vectors.finish_early(index, started)
                except Exception as error:
                    # The change is stored, so its writer must hear that. The index is read again from the graph.
                    _log.warning("an index was dropped (%s)", type(error).__name__)
                    self.indexes.drop(index)
                finally:
                    index.lock.release()
        self.vectors.note_backlog(before.name, count, seq)

    def restored(self, head: Head) -> None:
        self.vectors.note_backlog(head.name, head.seq, head.seq)

    def erased(self) -> None:
        """Drop what this process keeps of erased text. Others do the same within a minute."""
        self.vectors.delete_unopened_cache()
        self._sweep()

    def _vectors_birth(self) -> str | None:
        self.vectors.wait_for_model()
        return self.vectors.cache.birth if self.vectors.cache else None

    def _heads(self) -> dict[str, Head]:
        return {head.birth: head for head in self._engine.heads()}

    def _sweep(self) -> None:
        heads = self._heads()
        self.indexes.drop_rewritten(heads)
        self.vectors.sweep(heads)

    def _sweep_forever(self) -> None:
        while not self._closing.wait(SWEEP_SECONDS):
            try:
                self._sweep()
            except Exception as error:
                _log.warning("what other processes have erased cannot be dropped now (%s)", type(error).__name__)

    def reranker(self) -> Reranker | None:
        with suppress(OSError):
            self._reranker = self._reranker or Reranker(self._rerank_model)
        return self._reranker

    def close(self) -> None:
        self._closing.set()
        self._sweeper.join()
        self.vectors.close()
        self.served.close()
        if self._saves:
            self.indexes.save(self._heads())
