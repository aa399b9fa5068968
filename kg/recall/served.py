"""What each agent was told. The log is outside the ledger, is written off the read path, and holds no query."""

import logging
import secrets
import threading
from collections import deque

from kg import ids, instants
from kg.engine import Call, Engine
from kg.errors import NotFound
from kg.reading.snapshot import Snapshot
from kg.recall import attention
from kg.records import present, to_json
from kg.schemas.recall import FindServed, PackItem, ServedEntry
from kg.schemas.replies import Page
from kg.stores.base import Row

ServedPage = Page[ServedEntry]
_FLUSH_SECONDS = 1.0
_PURGE_EVERY = 600
_MOST_WAITING = 100_000
_BATCH = 1000
_USED_HITS = 3
_log = logging.getLogger(__name__)


class ServedLog:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # If the store stays away, the oldest entries give way rather than memory growing without end.
        self._waiting: deque[Row] = deque(maxlen=_MOST_WAITING)
        self._uses: deque[Row] = deque(maxlen=_MOST_WAITING)
        self._flushing, self._closing = threading.Lock(), threading.Event()
        self._writer = threading.Thread(target=self._write_forever, name="served", daemon=True)
        self._writer.start()

    def note(
        self,
        call: Call,
        snapshot: Snapshot,
        actor: str | None,
        item_ids: list[str],
        pack: list[PackItem] | None = None,
        session: str | None = None,
    ) -> str:
        now = call.engine.clock()
        served_id = f"s_{ids.sortable_time(now)}{secrets.token_hex(3)}"
        entry = {
            "id": served_id,
            "space": call.space,
            "uid": f"{call.space}/{served_id}",
            "key": call.caller.key_id,
            "actor": actor,
            "served_at": now,
            "valid_at": snapshot.valid_at,
            "known_at": snapshot.known_at,
            "ids": item_ids,
            "session": session,
            "session_start": session and f"{call.space}/{served_id}",
            "pack": None if pack is None else to_json([vars(each) for each in pack]),
            "expiry": ids.sortable_time(now + snapshot.head.served_days * instants.DAY),
        }
        self._waiting.append(present(entry))
        # A reviewer's look is no use, and of a search's hits only the first few are.
        if not call.caller.in_console:
            attention.note_use(call, snapshot.head, item_ids if pack is not None or session else item_ids[:_USED_HITS])
        return served_id

    def note_uses(self, rows: list[Row]) -> None:
        self._uses.extend(rows)

    def flush(self) -> None:
        with self._flushing:
            self._write("served/create", self._waiting)
            self._write("curation/put_uses", self._uses)

    def _write(self, query: str, waiting: deque[Row]) -> None:
        for _ in range(0, len(waiting), _BATCH):
            rows = [waiting.popleft() for _ in range(min(_BATCH, len(waiting)))]
            try:
                self._engine.store.write(lambda run: run(query, rows=rows))  # noqa: B023
            except Exception:
                waiting.extendleft(reversed(rows))
                raise

    def purge(self) -> None:
        now = ids.sortable_time(self._engine.clock())
        while self._engine.store.write(lambda run: run("served/purge", now=now, limit=_BATCH))[0]["count"]:
            pass

    def get(self, call: Call, served_id: str) -> Row:
        self.flush()
        now = ids.sortable_time(self._engine.clock())
        for row in self._engine.store.read("served/entry", uid=f"{call.space}/{served_id}", now=now):
            return dict(row["node"])
        raise NotFound(f"the log has no entry {served_id!r}; it may have expired")

    def close(self) -> None:
        self._closing.set()
        self._writer.join()

    def _write_forever(self) -> None:
        rounds, last = 0, False
        while not last:
            last, rounds = self._closing.wait(_FLUSH_SECONDS), rounds + 1
            try:
                self.flush()
                if rounds % _PURGE_EVERY == 30:
                    self.purge()
            except Exception as error:
                _log.warning("the log of what was served cannot be written now (%s)", type(error).__name__)


def find_served(call: Call, request: FindServed) -> ServedPage:
    """List what agents were told, newest first; or who was served one item."""
    call.engine.recall.served.flush()
    snapshot, wanted = Snapshot(call, request), None
    if request.item is not None:
        versions = snapshot.run("served/versions_of_claim", uid=f"{call.space}/{request.item}")
        wanted = [request.item, *(row["id"] for row in versions)]
    now = ids.sortable_time(call.engine.clock())
    nodes, cursor = snapshot.newest_first("served/newest_first", request.limit, wanted=wanted, now=now)
    entries = [
        ServedEntry(
            kind="session" if "session_start" in node else "context" if "pack" in node else "recall",
            actor=node.get("actor"),
            **{name: node[name] for name in ("id", "key", "ids")},
            **{name: instants.to_datetime(node[name]) for name in ("served_at", "valid_at", "known_at")},
        )
        for node in nodes
    ]
    return ServedPage(items=entries, next=cursor, **snapshot.times())
