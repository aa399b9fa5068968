"""The operations that start, watch, cancel and undo curation, and the schedule."""

from collections import Counter
from contextlib import suppress
from typing import Any

import orjson

from kg import ids, imports, instants, slots
from kg.curation import actions
from kg.curation.attending import versions_named
from kg.engine import ADMIN, Call, Engine, lock
from kg.errors import Clash, Invalid, NotFound
from kg.pipeline.requests import awaited
from kg.pipeline.task import ended, stored_job
from kg.reading.snapshot import Snapshot
from kg.recall import attention
from kg.records import Head
from kg.schemas.curation import Act, Action, GetRun, Run, StartRun, Undo, Undone, curation_of
from kg.schemas.fields import MOST_ITEMS
from kg.schemas.reads import Paged, Read
from kg.schemas.replies import Page, WriteReply
from kg.schemas.writes import given
from kg.stores import base
from kg.writing.commit import commit
from kg.writing.draft import Draft
from kg.writing.jobs import new_job
from kg.writing.undoing import undo_changes
from kg.writing.uses import use_row

RunPage = Page[Run]
_HOUR = instants.DAY // 24


def _actions(call: Call, job: base.Row) -> list[Action]:
    planned = [
        Action(action=action, ids=item_ids, reason=reason, actor=None, change=None)
        for action, item_ids, reason in orjson.loads(job.get("planned", "[]"))[:MOST_ITEMS]
    ]
    return planned + [
        Action(
            action=row["operation"].removeprefix("curate_"),
            ids=orjson.loads(row["outcome"])["ids"],
            reason=row.get("reason"),
            actor=row.get("actor"),
            change=row["seq"],
        )
        for row in call.engine.store.read("curation/run_changes", run=job["uid"])[:MOST_ITEMS]
    ]


def _counts(call: Call, job: base.Row) -> dict[str, int]:
    if job["dry_run"]:
        return Counter(action for action, _, _ in orjson.loads(job.get("planned", "[]")))
    rows = call.engine.store.read("curation/run_counts", run=job["uid"])
    return {row["operation"].removeprefix("curate_"): row["count"] for row in rows}


def _shown(call: Call, job: base.Row, taken: list[Action]) -> Run:
    return Run(
        **{name: job[name] for name in ("id", "state", "dry_run")},
        created_at=instants.to_datetime(job["created_at"]),
        finished_at=instants.to_optional_datetime(job.get("finished_at")),
        error=job.get("error"),
        notices=job.get("notices", []),
        tokens=job["input_tokens"] + job["output_tokens"],
        counts=_counts(call, job),
        actions=taken,
    )


def _file(call: Call, request: StartRun, only_if_due: bool = False) -> str:
    chosen = [each.id for each in versions_named(Snapshot(call, Read()), request.ids)] if request.ids else []

    def file(run: base.Run) -> str:
        head, now = lock(run, call.space), call.engine.clock()
        unfinished = (row["node"] for row in run("jobs/unfinished", space=call.space, after="", before=ids.LAST))
        if other := next((job["id"] for job in unfinished if job["kind"] == "curate"), None):
            raise Clash(f"the run {other} has not ended; wait for it, or cancel it", code="run_in_progress", run=other)
        if only_if_due and not _is_due(head, now):
            raise Clash("another process has started it")
        settings = curation_of(head.curation)
        caps = {
            name: getattr(settings, name) if (given := getattr(request, name)) is None else given
            for name in ("most_actions", "most_tokens")
        }
        needs_model = request.model and call.engine.pipeline.model is not None
        job = new_job(
            call.space,
            "curate",
            now,
            chosen,
            needs_model=needs_model,
            chosen=bool(request.ids),
            dry_run=request.dry_run,
            everything=request.everything,
            **caps,
        )
        run("jobs/put", rows=[job])
        if not (request.dry_run or request.ids):
            run("admin/set_space", space=call.space, changes={"curated_at": now})
        return str(job["id"])

    job_id = call.engine.store.write(file)
    call.engine.pipeline.work.ring()
    return job_id


def curate(call: Call, request: StartRun) -> Run:
    """Merge duplicates, link, find contradictions and archive; with a model, also distil and rewrite."""
    return get_run(call, GetRun(id=_file(call, request), wait=request.wait))


def _is_due(head: Head, now: int) -> bool:
    hours = curation_of(head.curation).every_hours
    return bool(hours and head.seq) and now >= (head.curated_at or head.created_at) + hours * _HOUR


def start_due_runs(engine: Engine) -> None:
    for head in engine.heads():
        if _is_due(head, engine.clock()):
            with suppress(Clash, NotFound):
                _file(
                    Call(engine, ADMIN, head.name),
                    StartRun(model=curation_of(head.curation).scheduled_model),
                    only_if_due=True,
                )


def get_run(call: Call, request: GetRun) -> Run:
    """Get a run with its actions, or wait for it to end."""
    for job in awaited(call, [request.id], request.wait):
        if job["kind"] == "curate":
            return _shown(call, job, _actions(call, job))
    raise NotFound(f"this space has no run with the id {request.id!r}")


def find_runs(call: Call, request: Paged) -> RunPage:
    """List the curator's runs, newest first."""
    snapshot = Snapshot(call, request)
    jobs, cursor = snapshot.newest_first("jobs/newest_first", request.limit, state=None, kinds=["curate"])
    return RunPage(items=[_shown(call, job, []) for job in jobs], next=cursor, **snapshot.times())


def cancel_run(call: Call, request: GetRun) -> Run:
    """Stop a run. What it has done stays, and can be undone."""

    def cancel(run: base.Run) -> None:
        lock(run, call.space)
        job = stored_job(run, call.space, request.id)
        if job and job["kind"] == "curate" and "finished_at" not in job:
            run("jobs/put", rows=[job | ended("cancelled", call.engine.clock())])

    call.engine.store.write(cancel)
    call.engine.pipeline.job_ended.ring()
    return get_run(call, request)


def act(call: Call, request: Act) -> WriteReply:
    """Take one of the curator's actions on chosen items, with your own words where it needs some."""
    step = actions.Step(request.action, request.ids, request.reason, request.texts, request.kind)
    reply = commit(call, f"curate_{request.action}", request, lambda draft: actions.take(draft, step))
    if request.action == "archive":
        _attend(call)
    return reply


def _attend(call: Call) -> None:
    attention.refresh(call.engine, call.engine.recall.index(call.engine.head(call.space)), at_once=True)


def undo(call: Call, request: Undo) -> Undone:
    """Undo a change, a run of the curator or an import, as a new change. Earlier answers stay as they were."""
    if len(given(request, "change", "run", "import_id")) != 1:
        raise Invalid("change", "give one of `change`, `run` and `import_id`")
    found: dict[str, Any] = {"dependents": []}

    def fill(draft: Draft) -> None:
        numbers = _changes_of(draft, request)
        found["dependents"] = undo_changes(draft, numbers)
        rows = draft.run("curation/unarchive", changes=numbers, **slots.under(draft.space))
        # It was wanted back, so it is not archived again before its next use.
        draft.uses += [use_row(draft.space, row["node"]["id"], draft.now, spared=True) for row in rows]
        found["unarchived"] = bool(rows)
        if not (draft.turned or draft.new_claims or draft.declared or draft.events or rows):
            raise Clash("nothing of it is left to undo", code="nothing_to_undo")
        undone = draft.run("reads/changes_by_number", uids=[slots.of_change(draft.space, numbers[0])])[0]["node"]
        # Or a writer could take back a rejection.
        if undone["cause"] == "reviewer" or undone["operation"] == "undo":
            call.caller.require("reviewer")

    reply = commit(call, "undo", request, fill)
    if found.pop("unarchived", False):
        _attend(call)
    return Undone(**vars(reply), **found)


def _changes_of(draft: Draft, request: Undo) -> list[int]:
    if request.change:
        return [request.change]
    if request.import_id:
        return imports.history(draft.run, draft.space, request.import_id).changes
    run_id = request.run or ""
    job = stored_job(draft.run, draft.space, run_id)
    if job and "finished_at" not in job:
        raise Clash(f"the run {run_id} has not ended; cancel it first", code="run_in_progress", run=run_id)
    # A restored space has a run's changes, but not its job.
    numbers = [row["seq"] for row in draft.run("curation/run_changes", run=draft.uid(run_id))]
    if not (job or numbers):
        raise NotFound(f"run: this space has no run with the id {run_id!r}")
    return numbers
