"""One store, what this process remembers about its spaces, and who is calling."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kg import ids, instants
from kg.errors import Clash, Forbidden, NotFound
from kg.memory_finder import MemoryFinder
from kg.mentions import NameSpotter
from kg.predicates import Declarations
from kg.records import Head
from kg.schemas.fields import Role
from kg.stores.base import Row, Run, Store
from kg.stores.migrations import migrate

if TYPE_CHECKING:
    from kg.pipeline.worker import Pipeline
    from kg.recall.service import Recall
    from kg.settings import Settings

ROLES: tuple[Role, ...] = ("reader", "writer", "reviewer", "admin")
_REMEMBERED_SPACES = 256


class SpaceMemo:
    """Copies of append-only parts of a space. Dropping one costs only the time to read it again."""

    def __init__(self, space: str, rewritten_seq: int = 0) -> None:
        self.rewritten_seq = rewritten_seq
        self.declarations = Declarations(space)
        self.names = NameSpotter(space)
        self.memories = MemoryFinder(space)
        # The last change that this process knows to be wholly visible, and since when.
        self.settled_seq, self.settled_at = 0, 0.0

    def settle(self, seq: int) -> None:
        self.settled_at = time.monotonic()
        self.settled_seq = max(self.settled_seq, seq)


class Engine:
    # Set by `wiring.start_services`.
    recall: "Recall"
    pipeline: "Pipeline"
    settings: "Settings"

    def __init__(self, store: Store, clock: Callable[[], int] = instants.now) -> None:
        self.store, self.clock = store, clock
        self._memos: OrderedDict[str, SpaceMemo] = OrderedDict()
        self._memos_lock = threading.Lock()
        with ExitStack() as on_failure:
            on_failure.callback(store.close)
            migrate(store)
            # The last to start is closed first, and the store is closed whatever fails before it.
            self.closing = on_failure.pop_all()

    def memo(self, head: Head) -> SpaceMemo:
        with self._memos_lock:
            memo = self._memos.get(head.birth)
            if memo is None or memo.rewritten_seq < head.rewritten_seq:
                memo = self._memos[head.birth] = SpaceMemo(head.name, head.rewritten_seq)
            self._memos.move_to_end(head.birth)
            if len(self._memos) > _REMEMBERED_SPACES:
                self._memos.popitem(last=False)
            return memo

    def head(self, space: str) -> Head:
        """The space as of its last change, all of which is visible by the time this returns."""
        return self._settled(head_in(self.store.read("reads/space", space=space), space))

    def head_and_named(self, space: str, lookups: list[str]) -> tuple[Head, list[Row] | None]:
        """In one round trip. The entities are None if only a part of the last change may have been visible."""
        asked_at = time.monotonic()
        rows = self.store.read("reads/space_and_names", space=space, lookups=lookups)
        head = self._settled(head_in([row for row in rows if not row["lookup"]], space))
        memo = self.memo(head)
        whole = head.seq <= memo.settled_seq and memo.settled_at < asked_at
        return head, [row for row in rows if row["lookup"]] if whole else None

    def _settled(self, head: Head) -> Head:
        memo = self.memo(head)
        if head.seq > memo.settled_seq:
            # A commit's counter can show before the rest of it. Its writer holds the lock until all of it does.
            head = self.store.write(lambda run: lock(run, head.name))
            memo.settle(head.seq)
        return head

    def heads(self) -> list[Head]:
        everything = {"after": "", "before": ids.LAST, "names": None, "limit": 2**31 - 1}
        rows = self.store.read("reads/spaces", known_at=instants.LATEST, **everything)
        return [Head.from_row(row["node"]) for row in rows if row["node"].keys().isdisjoint(("erasing", "restoring"))]

    def close(self) -> None:
        self.closing.close()


def lock(run: Run, space: str, restoring: bool = False) -> Head:
    """Wait for the space's other writers, and keep them waiting until this transaction ends."""
    return head_in(run("writes/lock_space", space=space), space, restoring)


def head_in(rows: list[Row], space: str, restoring: bool = False) -> Head:
    if not rows:
        raise NotFound(f"there is no space {space!r}; create it with PUT /v1/spaces/{space}", code="space_not_found")
    if rows[0]["node"].get("erasing"):
        raise Clash(f"the space {space!r} is being erased; erase it again to finish that", code="space_being_erased")
    if rows[0]["node"].get("restoring") and not restoring:
        message = f"the space {space!r} is being restored; if that was interrupted, erase it and restore again"
        raise Clash(message, code="space_being_restored")
    return Head.from_row(rows[0]["node"])


@dataclass(frozen=True, slots=True)
class Caller:
    key_id: str
    role: Role
    spaces: tuple[str, ...] | None = None  # None is every space.
    in_console: bool = False

    def reaches(self, space: str) -> bool:
        return self.spaces is None or space in self.spaces

    def require(self, role: Role, space: str | None = None) -> None:
        if space is not None and not self.reaches(space):
            raise Forbidden(f"this key is not for the space {space!r}")
        if ROLES.index(self.role) < ROLES.index(role):
            raise Forbidden(f"this needs the role {role}; this key has the role {self.role}")


ADMIN = Caller("admin", "admin")


@dataclass(frozen=True, slots=True)
class Call:
    """The setting of one operation. `space` is empty for those that belong to no space."""

    engine: Engine
    caller: Caller
    space: str = ""
    # Whether it is part of a restore, during which the space is closed to all else.
    restoring: bool = False
