"""The operations on jobs: start, list, wait and retry."""

import threading
import time

from kg import ids, instants
from kg.engine import Call, lock
from kg.errors import Clash, Invalid, NotFound
from kg.pipeline.task import stored_job
from kg.reading.snapshot import Snapshot
from kg.schemas.ingestion import Extract, FindJobs, GetJob, Job, Jobs
from kg.schemas.replies import Page
from kg.stores.base import Row, Run
from kg.writing.jobs import due, new_job

JobPage = Page[Job]
# The curator's runs are jobs too, with routes of their own.
_KINDS = ["extract", "judge"]
# A job that another process runs is seen to end only by asking the store.
_ASK_EVERY_SECONDS = 0.25
# Each waiter takes one of the server's threads. Beyond this many, a caller gets the job as it now stands.
_waiters = threading.BoundedSemaphore(16)


def _job(node: Row) -> Job:
    times = {name: instants.to_optional_datetime(node.get(name)) for name in ("created_at", "due_at", "finished_at")}
    return Job.model_validate(
        dict.fromkeys(("session", "error", "change")) | {"held": [], "notices": []} | node | times
    )


def awaited(call: Call, job_ids: list[str], seconds: float) -> list[Row]:
    pipeline, deadline = call.engine.pipeline, time.monotonic() + seconds
    may_wait = seconds > 0 and _waiters.acquire(blocking=False)
    try:
        while True:
            rings = pipeline.job_ended.rings
            rows = call.engine.store.read("jobs/by_id", uids=[f"{call.space}/{each}" for each in job_ids])
            left = deadline - time.monotonic() if may_wait and not pipeline.closing else 0
            if left <= 0 or all("finished_at" in row["node"] for row in rows):
                return sorted((row["node"] for row in rows), key=lambda job: job["id"])
            pipeline.job_ended.wait(rings, min(left, _ASK_EVERY_SECONDS))
    finally:
        if may_wait:
            _waiters.release()


def extract(call: Call, request: Extract) -> Jobs:
    """Have waiting events read now, or chosen events read again."""
    if request.ids and request.session:
        raise Invalid("session", "give `session` or `ids`, but not both")
    engine = call.engine

    def start(run: Run) -> list[Row]:
        lock(run, call.space)
        now = engine.clock()
        if request.ids:
            rows = run("writes/load_events", uids=[f"{call.space}/{each}" for each in request.ids])
            known = {row["node"]["id"] for row in rows if row["node"].get("recorded_to") is None}
            if missing := next((each for each in request.ids if each not in known), None):
                raise NotFound(f"ids: this space has no event with the id {missing!r}, or it has been retracted")
            jobs = [
                new_job(call.space, "extract", now, sorted(known), again=True, needs_model=bool(engine.pipeline.model))
            ]
        else:
            nodes = (row["node"] for row in run("jobs/unfinished", space=call.space, after="", before=ids.LAST))
            jobs = [
                node for node in nodes if node["kind"] == "extract" and request.session in (None, node.get("session"))
            ]
            jobs = [job | due(now) | {"gathering": None} if job["state"] == "waiting" else job for job in jobs]
        run("jobs/put", rows=jobs)
        return jobs

    jobs = engine.store.write(start)
    engine.pipeline.work.ring()
    return Jobs(items=list(map(_job, awaited(call, [job["id"] for job in jobs], request.wait))))


def get_job(call: Call, request: GetJob) -> Job:
    """Get a job, or wait for it to end."""
    for job in awaited(call, [request.id], request.wait):
        if job["kind"] in _KINDS:
            return _job(job)
    raise NotFound(f"this space has no job with the id {request.id!r}")


def retry_job(call: Call, request: GetJob) -> Job:
    """Run a failed job again, or a waiting one now."""

    def restart(run: Run) -> None:
        lock(run, call.space)
        job = stored_job(run, call.space, request.id)
        if job and job["state"] not in ("failed", "waiting"):
            raise Clash(f"this job is {job['state']}; POST /extractions reads events again", code="job_not_failed")
        if job and job["kind"] in _KINDS:
            run(
                "jobs/put",
                rows=[job | {"state": "waiting", "attempts": 0, "finished_at": None, **due(call.engine.clock())}],
            )

    call.engine.store.write(restart)
    call.engine.pipeline.work.ring()
    return get_job(call, request)


def find_jobs(call: Call, request: FindJobs) -> JobPage:
    """List jobs as they now stand, newest first."""
    snapshot = Snapshot(call, request)
    nodes, cursor = snapshot.newest_first("jobs/newest_first", request.limit, state=request.state, kinds=_KINDS)
    return JobPage(items=list(map(_job, nodes)), next=cursor, **snapshot.times())
