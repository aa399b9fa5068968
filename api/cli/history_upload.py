"""Sends a spooled history to a space. The space's journal says what earlier imports of that format have loaded."""

import itertools
import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from kg.errors import Forbidden, KgError, NotFound
from kg.importing.histories.items import Item, moment
from kg.importing.histories.reading import PEERS
from kg.importing.histories.spool import Spool

from .connection import Connection, Json

_BATCH_EVENTS = 500
_BATCH_CHARACTERS = 2_000_000
# Changes are at least a microsecond apart, so items of one instant run a little past it.
_DRIFT = timedelta(seconds=1)
_LISTS = {"events": "events", "memories": "memories", "knowledge": "claims", "entities": "entities"}
_EVENT_FIELD = re.compile(r"events\[(\d+)]")


class Upload:
    """Imports are numbered within their format, and the number is in every event id and idempotency key.

    No number is used again after a rollback, since a retracted event keeps its id.
    """

    def __init__(self, connection: Connection, format: str, spool: Spool, common: Json, dry_run: bool) -> None:
        self._connection, self._format, self._spool, self._dry_run = connection, format, spool, dry_run
        self._common = common | {"reason": f"{common.get('reason') or f'Imported from {format}'} [{spool.fingerprint}]"}
        self._standing: list[int] = []
        self._number, self._last = 1, datetime.min.replace(tzinfo=UTC)
        self._keeps_times = format in PEERS
        self._batch: list[Item] = []
        self._batch_size = 0
        self.loaded: Counter[str] = Counter()
        self.counts = dict.fromkeys(("record_times_kept", "conflicts", "redacted", "missing_references"), 0)
        self.refused: list[Json] = []
        try:
            self._look_back()
        except NotFound:
            if not dry_run:
                connection.ensure_space()

    @property
    def id(self) -> str:
        return self._import_id(self._number)

    def _import_id(self, number: int) -> str:
        return f"import-{self._format}-{number}"

    def _look_back(self) -> None:
        if last := self._connection.call("GET", "")["recorded_at"]:
            self._last = moment(last)
        numbers: dict[int, int] = {}
        for self._number in itertools.count(1):
            earlier = self._connection.call("GET", f"/imports/{self.id}")
            if not earlier["changes"] and not earlier["rollbacks"]:
                break
            numbers |= dict.fromkeys(earlier["changes"], self._number)
            self._standing += [self._number] * bool(earlier["changes"])
        if not numbers:
            return
        latest, ours = self._number - 1, re.compile(rf"{self._format}-(\w+)-\d+")
        for page in self._connection.pages("/changes", None, cause="import", after=min(numbers) - 1):
            for change in (each for each in page["items"] if each["seq"] in numbers):
                for found in filter(None, map(ours.fullmatch, change["ids"])):
                    self._spool.set_id(found[1], found[0])
                # The same source again goes on with its import, so that one id still rolls back all of it.
                if numbers[change["seq"]] == latest and self._spool.fingerprint in (change["reason"] or ""):
                    self._number = latest

    def run(self, advance: Callable[[], None]) -> None:
        for item in self._spool:
            self._take(item)
            advance()
        self._flush()

    def _take(self, first: Item) -> None:
        """A peer's clock may date an item before one that it needs, which then goes first."""
        waiting = {first.key: first} if self._spool.id_of(first.key) is None else {}
        while waiting:
            item = next(reversed(waiting.values()))
            keys = (key for keys in item.needs.values() for key in keys if key not in waiting)
            needed = (self._spool.get(key) for key in keys if self._spool.id_of(key) is None)
            if earlier := next(filter(None, needed), None):
                waiting[earlier.key] = earlier
                continue
            del waiting[item.key]
            if item.route == "events" and self._format not in PEERS:
                self._gather(item)
            else:
                self._send_one(item)

    def _gather(self, item: Item) -> None:
        if self._batch and self._batch[0].interpret != item.interpret:
            self._flush()
        self._batch.append(item)
        self._batch_size += len(item.body["text"])
        if len(self._batch) == _BATCH_EVENTS or self._batch_size > _BATCH_CHARACTERS:
            self._flush()

    def _flush(self) -> None:
        batch, self._batch, self._batch_size = self._batch, [], 0
        while batch:
            events = [item.body | {"id": self._event_id(item)} for item in batch]
            try:
                self._post("events", {"events": events, "interpret": batch[0].interpret})
                self.loaded["events"] += len(batch)
                return
            except KgError as error:
                faults = {
                    int(place[1]): f"{each['field'].partition('.')[2]}: {each['message']}"
                    for each in (error.problem or {}).get("errors", ())
                    if (place := _EVENT_FIELD.match(each["field"]))
                }
                if not faults:
                    raise
                for position in sorted(faults, reverse=True):
                    self._refuse(batch.pop(position), faults[position])

    def _event_id(self, item: Item) -> str:
        return f"{self._format}-{item.key}-{self._number}"

    def _earlier_id(self, key: str) -> str | None:
        for number in reversed(self._standing):
            changes = self._connection.call("GET", "/changes", idempotency_key=f"{self._import_id(number)}:{key}")
            for change in changes["items"]:
                return str(next(iter(change["ids"]), ""))
        return None

    def _send_one(self, item: Item) -> None:
        """A peer's record is a change of its own, which is what gives it its own record time."""
        earlier = None if item.route == "events" else self._earlier_id(item.key)
        self._spool.set_id(item.key, earlier or "")
        if earlier is not None and not self._revises(item, earlier):
            return
        body = dict(item.body)
        for field, keys in item.needs.items():
            ids = [each for key in keys if (each := self._spool.id_of(key) or self._earlier_id(key))]
            self.counts["missing_references"] += 0 if self._dry_run else len(keys) - len(ids)
            if ids:
                body[field] = ids[0] if item.route == "links" else body.get(field, []) + ids
        # An untrusted memory may close nothing, so what it replaced at the peer is ended apart.
        replaced = body.pop("supersedes", None) if body.get("source_class") == "web" else None
        try:
            reply = self._post_named(item, self._request(item, body))
            if replaced:
                self._post_dated(item.at, "endings", {"ids": replaced, "valid_to": body["valid_from"]})
        except KgError as error:
            if error.status not in (404, 409, 422) or error.code == "space_not_found":
                raise
            self._refuse(item, error.detail)
        else:
            self._spool.set_id(item.key, next(iter(reply.get("ids", ())), ""))
            self.loaded[item.route] += 1
            self.counts["record_times_kept"] += self._keeps_times

    def _revises(self, item: Item, earlier: str) -> bool:
        """If the peer has rewritten a text since it was loaded, the item becomes the successor of what was."""
        if not (item.revised_at and earlier):
            return False
        try:
            claim = self._connection.call("GET", f"/items/{earlier}")["item"]
        except KgError as error:
            if error.status >= 500:
                raise
            return False
        revision = claim["attributes"].get("metadata", {}).get("revision")
        if claim["status"] != "live" or revision in (None, item.body["metadata"]["revision"]):
            return False
        # A peer may keep the time of a revision less exactly than that of what it revises.
        item.at, item.needs = max(item.revised_at, moment(claim["valid_from"]) + timedelta(microseconds=1)), {}
        item.body |= {"valid_from": item.at.isoformat(), "supersedes": [earlier]}
        item.body["metadata"]["inferred"] = ["valid_from"]
        return True

    def _request(self, item: Item, body: Json) -> Json:
        request: Json = {"idempotency_key": f"{self.id}:{item.key}"}
        if item.route not in _LISTS:
            notes = [self._common["reason"], body.pop("reason", None), f"first recorded at {item.at.isoformat()}"]
            return request | body | {"reason": "; ".join(filter(None, notes))}
        if item.route != "entities":
            body["metadata"] = body.get("metadata", {}) | {"recorded_at": item.at.isoformat()}
        if item.route == "events":
            body["id"] = self._event_id(item)
        if item.route in ("events", "memories"):
            request["interpret"] = False
        return request | {_LISTS[item.route]: [body]}

    def _post_named(self, item: Item, request: Json) -> Json:
        """A name that fits several entities with no key, as after a rollback, gets a new one rather than a guess."""
        body = item.body
        references = [body, body.get("subject"), body.get("object"), *body.get("entities", ())]
        keyed = [each for each in references if each and "key" in each]
        while True:
            try:
                return self._post_dated(item.at, item.route, request)
            except KgError as error:
                unclear = next((each for each in keyed if repr(each["name"]) in error.detail), None)
                if error.code != "ambiguous_name" or not unclear:
                    raise
                keyed.remove(unclear)
                self._post_dated(item.at, "entities", {"entities": [{"key": unclear["key"]}, unclear]})

    def _post_dated(self, at: datetime, route: str, request: Json) -> Json:
        if self._keeps_times and at + _DRIFT >= self._last:
            try:
                return self._post(route, request | {"recorded_at": max(at, self._last).isoformat()})
            except KgError as error:
                # The key is no admin's, somebody else has written meanwhile, or the peer's clock was ahead.
                if not (isinstance(error, Forbidden) or error.detail.startswith("recorded_at")):
                    raise
        self._keeps_times = False
        return self._post(route, request)

    def _post(self, route: str, request: Json) -> Json:
        if self._dry_run:
            return {}
        reply = self._connection.call("POST", f"/{route}", self._common | request | {"import_id": self.id})
        self._last = moment(reply["change"]["recorded_at"])
        self.counts["conflicts"] += len(reply["conflicts"])
        self.counts["redacted"] += len(reply["redacted"])
        return reply

    def _refuse(self, item: Item, message: str) -> None:
        metadata = item.body.get("metadata", {})
        known_as = next(filter(None, map(metadata.get, ("source_id", "message_id", "path", "ts"))), item.route)
        self.refused.append({"item": f"{known_as} of {item.at.isoformat()}", "message": message})
