"""Work for the language model is filed in the transaction that causes it, so none can be lost."""

import secrets

from kg import ids
from kg.schemas.ingestion import ingestion_of
from kg.stores.base import Row
from kg.writing.draft import Draft
from kg.writing.sources import Source

_SECOND = 1_000_000
# Conflicts that open within this time of each other are judged in one call.
_JUDGE_AFTER = 2 * _SECOND
MOST_JUDGED = 20
# Counting exactly would slow the write, and a threshold need not be exact.
_CHARACTERS_A_TOKEN = 4


def new_job(space: str, kind: str, now: int, item_ids: list[str], **more: object) -> Row:
    job_id = f"j_{ids.sortable_time(now)}{secrets.token_hex(4)}"
    counts = dict.fromkeys(("attempts", "model_calls", "input_tokens", "output_tokens", "size"), 0)
    job = {"id": job_id, "uid": f"{space}/{job_id}", "space": space, "kind": kind, "ids": item_ids, "created_at": now}
    return job | counts | {"state": "waiting", "needs_model": True, **due(now), **more}


def due(instant: int | None) -> Row:
    return {"due_at": instant, "due": None if instant is None else ids.sortable_time(instant)}


def _gathering(draft: Draft, keys: set[str]) -> dict[str, Row]:
    return (
        {row["node"]["gathering"]: row["node"] for row in draft.run("jobs/gathering", keys=list(keys))} if keys else {}
    )


def gather(draft: Draft, sources: list[Source]) -> None:
    """Add events to the job that their session is filling. Untrusted text never shares a prompt with trusted text."""
    settings, now = ingestion_of(draft.head.ingestion), draft.now
    keys = [f"{draft.space}/{ids.short_hash(source.session or '')}/{source.trusted}" for source in sources]
    jobs = _gathering(draft, set(keys))
    for key, source in zip(keys, sources, strict=True):
        job = jobs[key] = jobs.get(key) or new_job(
            draft.space, "extract", now, [], session=source.session, gathering=key
        )
        job["ids"].append(source.id)
        job["size"] += len(source.text) // _CHARACTERS_A_TOKEN
        shares = len(job["ids"]) / settings.events, job["size"] / settings.tokens
        job |= due(job["created_at"] + int(max(0, 1 - sum(shares)) * settings.seconds * _SECOND))
        if max(shares) >= 1:
            jobs.pop(key)["gathering"] = None
        draft.jobs[job["id"]] = job


def judge_later(draft: Draft) -> None:
    conflicts = [
        node["id"] for node in draft.opened_conflicts if node["kind"] in ("rival_memories", "undeclared_predicate")
    ]
    key = f"{draft.space}/judge"
    job = _gathering(draft, {key} if conflicts else set()).get(key)
    for conflict_id in conflicts:
        if job is None or job["gathering"] is None:
            job = new_job(draft.space, "judge", draft.now, [], gathering=key, **due(draft.now + _JUDGE_AFTER))
        job["ids"].append(conflict_id)
        if len(job["ids"]) == MOST_JUDGED:
            job["gathering"] = None
        draft.jobs[job["id"]] = job
