"""The search indexes that one process keeps, within a limit on their memory."""

import threading
from collections import OrderedDict
from collections.abc import Mapping

from kg.recall import feed
from kg.recall.index import SpaceIndex
from kg.recall.saved import SavedIndexes
from kg.records import Head
from kg.stores.base import Run


class Indexes:
    def __init__(self, run: Run, most_bytes: int, saved: SavedIndexes) -> None:
        self._run, self._most_bytes, self._saved = run, most_bytes, saved
        self._by_birth: OrderedDict[str, SpaceIndex] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._by_birth)

    def held(self, head: Head) -> SpaceIndex | None:
        return self._by_birth.get(head.birth)

    def up_to(self, head: Head) -> SpaceIndex:
        with self._lock:
            index = self.held(head)
            if index is None or index.rewritten_seq < head.rewritten_seq:
                if index:
                    index.retired = True
                index = self._by_birth[head.birth] = SpaceIndex(head.name, head.birth, head.rewritten_seq)
            self._by_birth.move_to_end(head.birth)
        if index.seq < head.seq:
            with index.lock:
                if not index.seq:
                    self._saved.load(index)
            feed.catch_up(index, self._run, head.seq)
            self.evict()
        return index

    def drop(self, index: SpaceIndex) -> None:
        with self._lock:
            self._by_birth.pop(index.birth, None)

    def drop_rewritten(self, heads: Mapping[str, Head]) -> None:
        """`heads` has every space, by its birth."""
        with self._lock:
            for birth, index in list(self._by_birth.items()):
                if birth not in heads or index.rewritten_seq < heads[birth].rewritten_seq:
                    self._by_birth.pop(birth).retired = True
        self._saved.keep_only(heads.values())

    def save(self, heads: Mapping[str, Head]) -> None:
        self.drop_rewritten(heads)
        for birth, index in list(self._by_birth.items()):
            self._saved.save(index, heads[birth])

    def evict(self) -> None:
        """The largest is not counted, or one search of a small space would drop an index that took minutes to build."""
        with self._lock:
            sizes = [each.size_in_bytes() for each in self._by_birth.values()]
            while len(sizes) > 1 and sum(sizes) - max(sizes) > self._most_bytes:
                self._by_birth.popitem(last=False)
                del sizes[0]
