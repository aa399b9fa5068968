"""The one write path: lock the space, append to the ledger, recompute what that touches, and record it as a change."""

import gc
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

import orjson

from kg import chain, imports, instants, slots
from kg.directory import Directory
from kg.engine import Call, Engine, lock
from kg.errors import Clash, Forbidden, Invalid
from kg.reading import items
from kg.records import Head
from kg.schemas import replies
from kg.schemas.writes import Write
from kg.stores.base import Row, Run
from kg.writing import jobs
from kg.writing.draft import Draft
from kg.writing.outcome import LISTS, Outcome
from kg.writing.persist import persist
from kg.writing.recompute import recompute
from kg.writing.uses import note_restated


def commit(call: Call, operation: str, request: Write, fill: Callable[[Draft], None]) -> replies.WriteReply:
    """`fill` appends to the draft. All of the change is stored, or none of it."""
    engine = call.engine
    if request.recorded_at is not None and call.caller.role != "admin":
        raise Forbidden("recorded_at: only an admin may give a record time")
    fingerprint = request.idempotency_key and _fingerprint(operation, request)

    def transact(run: Run) -> tuple[replies.WriteReply, Callable[[], None] | None]:
        """Also gives what is to be done once the change is stored."""
        head = lock(run, call.space, call.restoring)
        if fingerprint and (earlier := _replay(run, head, request, fingerprint)):
            return earlier, None
        if request.if_seq not in (None, head.seq):
            raise Clash(f"the space is at change {head.seq}, not {request.if_seq}", code="space_changed", seq=head.seq)
        now = engine.clock()
        draft = Draft(run, head, engine.memo(head), _record_time(head, request, now), now)
        draft.memo.declarations.catch_up(run, head.declared_seq)
        fill(draft)
        revision = recompute(draft)
        if engine.pipeline.model:
            jobs.judge_later(draft)
        outcome = Outcome(draft, revision)
        if request.dry_run:
            return outcome.preview(), None
        change = _change(call, operation, request, draft, fingerprint) | outcome.properties()
        if request.recorded_at is not None:
            change["imported_at"] = now
        note_restated(draft, revision)
        tell_recall = engine.recall.committing(head, outcome.touched, draft.directory)
        persist(draft, revision, change, engine.store.browsable)
        has_work = any(job["state"] == "waiting" for job in draft.jobs.values())
        return outcome.reply(), partial(_announce, engine, head, has_work, tell_recall)

    with collector_paused():
        reply, announce = engine.store.write(transact)
    if announce:
        announce()
    return reply


def _announce(engine: Engine, before: Head, has_work: bool, tell_recall: Callable[[], None]) -> None:
    engine.memo(before).settle(before.seq + 1)
    if has_work:
        engine.pipeline.work.ring()
    tell_recall()


@contextmanager
def collector_paused() -> Iterator[None]:
    """A large write makes many objects that all live to its end, so collecting meanwhile frees nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _record_time(head: Head, request: Write, now: int) -> int:
    last = instants.EARLIEST if head.recorded_at is None else head.recorded_at
    if request.recorded_at is None:
        return max(now, last + 1)
    given = instants.parse(request.recorded_at, head.time_zone, "recorded_at").instant
    if not last <= given <= now:
        raise Invalid("recorded_at", f"must lie between the space's last change, {instants.iso(last)}, and now")
    return max(given, last + 1)


def _change(call: Call, operation: str, request: Write, draft: Draft, fingerprint: str | None) -> Row:
    salt = chain.new_salt()
    change = {
        "seq": draft.seq,
        "recorded_at": draft.at,
        "operation": operation,
        "key": call.caller.key_id,
        "actor": request.actor,
        "actor_salt": (actor_salt := request.actor and chain.new_salt()),
        "actor_digest": actor_salt and chain.digest(actor_salt, request.actor),
        "cause": "import"
        if request.import_id or any("origin" in claim.details for claim in draft.new_claims)
        else draft.cause,
        "run": request.import_id and imports.mark(draft.space, request.import_id),
        "reason": request.reason,
        "salt": salt,
        "reason_digest": chain.digest(salt, request.reason),
        "previous_hash": draft.head.hash,
    }
    if request.idempotency_key:
        change["idempotency"] = slots.of_idempotency_key(draft.space, request.idempotency_key)
        change["request_digest"] = chain.digest(salt, fingerprint)
    return change


def _fingerprint(operation: str, request: Write) -> str:
    # A retry may come from another actor, or after the space has moved on, and still be the same request.
    content = request.model_dump(exclude={"actor", "if_seq", "dry_run"}, exclude_none=True)
    return hashlib.sha256(orjson.dumps([operation, content], option=orjson.OPT_SORT_KEYS)).hexdigest()


def _replay(run: Run, head: Head, request: Write, fingerprint: str) -> replies.WriteReply | None:
    key = slots.of_idempotency_key(head.name, request.idempotency_key or "")
    rows = run("reads/change_by_idempotency_key", idempotency=key)
    if not rows:
        return None
    change = rows[0]["node"]
    if "request_digest" not in change:
        raise Clash(f"change {change['seq']} was made under this idempotency key, and has been erased", code="erased")
    if change["request_digest"] != chain.digest(change["salt"], fingerprint):
        message = f"change {change['seq']} was made under this idempotency key, by a different request"
        raise Clash(message, code="idempotency_key_reused", seq=change["seq"])
    outcome, at = orjson.loads(change["outcome"]), change["recorded_at"]
    wanted = list({each for name in LISTS for each in outcome[name]})
    found = items.fetch(run, head.name, Directory(run, head.name, at), at, wanted)
    return replies.WriteReply(
        change=replies.ChangeStamp(seq=change["seq"], recorded_at=instants.to_datetime(at)),
        **{name: outcome[name] for name in ("ids", "jobs", "notices", "truncated")},
        **cast(dict[str, Any], {name: [found[each] for each in outcome[name]] for name in LISTS}),
    )
