"""One attempt at one job, under a lease. Every step takes the space's lock and checks that the lease still holds."""

import secrets
from collections.abc import Callable

from kg import instants
from kg.engine import Call, Caller, Engine, lock
from kg.pipeline.model import LanguageModel, ModelFailure
from kg.records import Head
from kg.schemas.ingestion import ingestion_of
from kg.schemas.writes import Write
from kg.stores.base import Row, Run
from kg.writing.commit import commit
from kg.writing.draft import Draft
from kg.writing.jobs import due

MOST_ATTEMPTS = 5
FIRST_RETRY_SECONDS = 5.0
_CALLER = Caller("pipeline", "writer")
_MOST_NOTICES = 20


class LeaseLost(Exception):
    """Another worker has the job now, or it is gone."""


class OverBudget(Exception):
    pass


def stored_job(run: Run, space: str, job_id: str) -> Row | None:
    return next((row["node"] for row in run("jobs/by_id", uids=[f"{space}/{job_id}"])), None)


class Task:
    def __init__(self, engine: Engine, job: Row, model: LanguageModel | None, lease: int) -> None:
        self.call, self.job, self._lease = Call(engine, _CALLER, job["space"]), job, lease
        self.model, self.model_name = model, model.name if model else ""
        self.dropped = 0

    @classmethod
    def take(cls, engine: Engine, space: str, job_id: str, model: LanguageModel | None, lease: int) -> "Task | None":
        def attempt(run: Run) -> Row | None:
            lock(run, space)
            job, now = stored_job(run, space, job_id), engine.clock()
            if job is None or job.get("due_at", instants.LATEST) > now:
                return None
            if job["attempts"] >= MOST_ATTEMPTS:
                # Every attempt so far has taken its process down, or outlived its lease.
                job |= ended("failed", now) | {"error": "its worker stopped before it finished"}
            else:
                job |= {"state": "running", "lease": secrets.token_hex(8), "gathering": None, **due(now + lease)}
                job["attempts"] += 1
            run("jobs/put", rows=[job])
            return job

        job = engine.store.write(attempt)
        return cls(engine, job, model, lease) if job and job["state"] == "running" else None

    def _held(self, run: Run) -> Row:
        job = stored_job(run, self.call.space, self.job["id"])
        if job is None or job.get("lease") != self.job["lease"]:
            raise LeaseLost
        return job

    def _update(self, changes: Callable[[Run, Head, Row, int], Row]) -> None:
        def attempt(run: Run) -> None:
            head = lock(run, self.call.space)
            job = self._held(run)
            run("jobs/put", rows=[job | changes(run, head, job, self.call.engine.clock())])

        self.call.engine.store.write(attempt)

    def renew(self) -> None:
        self._update(lambda run, head, job, now: due(now + self._lease))

    def reserve(self, tokens: int) -> None:
        """Before the first call: all the job's input must fit in what is left of the day's budget."""
        head = self.call.engine.head(self.call.space)
        budget = ingestion_of(head.ingestion).daily_tokens
        if tokens > budget:
            raise ModelFailure(
                f"it needs about {tokens:,} tokens, and the space's daily_tokens is {budget:,}", final=True
            )
        if tokens > budget - head.spent_on(self.call.engine.clock()):
            raise OverBudget

    def meter(self, sent: int, received: int) -> None:
        def count(run: Run, head: Head, job: Row, now: int) -> Row:
            run("jobs/spend", space=head.name, day=now // instants.DAY, tokens=head.spent_on(now) + sent + received)
            added = {"model_calls": 1, "input_tokens": sent, "output_tokens": received}
            return {name: job[name] + amount for name, amount in added.items()}

        self._update(count)

    def finish(self, operation: str, fill: Callable[[Draft], None]) -> None:
        """What came of the job, and that it is done, are one transaction."""

        def fill_and_end(draft: Draft) -> None:
            job = self._held(draft.run)
            draft.cause = "model" if self.model else "caller"
            fill(draft)
            held = [claim for claim in draft.new_claims if "held" in claim.details]
            notices = [f"{claim.details['held']} POST /approvals with its id releases it." for claim in held]
            if self.dropped:
                notices.append(
                    f"{self.dropped} of the model's claims were dropped: malformed, or their quote is not in the text."
                )
            result = {"change": draft.seq, "held": [claim.id for claim in held], "error": None}
            result["notices"] = list(dict.fromkeys([*notices, *draft.notices]))[:_MOST_NOTICES]
            draft.jobs[job["id"]] = job | result | ended("done", draft.now)

        commit(
            self.call,
            operation,
            Write(actor=self.model_name[:200] or None, reason=f"Job {self.job['id']}"),
            fill_and_end,
        )

    def step(self, operation: str, write: Write, fill: Callable[[Draft], None]) -> None:
        """One of several changes that the job makes."""

        def fill_if_held(draft: Draft) -> None:
            self._held(draft.run)
            fill(draft)

        commit(self.call, operation, write, fill_if_held)

    def done(self, result: Row, also: Callable[[Run], object]) -> None:
        def changes(run: Run, head: Head, job: Row, now: int) -> Row:
            also(run)
            return result | {"error": None} | ended("done", now)

        self._update(changes)

    def fail(self, error: str, final: bool) -> None:
        def changes(run: Run, head: Head, job: Row, now: int) -> Row:
            if final or job["attempts"] >= MOST_ATTEMPTS:
                return ended("failed", now) | {"error": error}
            pause = int(FIRST_RETRY_SECONDS * 4 ** (job["attempts"] - 1) * 1e6)
            return {"state": "waiting", "lease": None, "error": error, **due(now + pause)}

        self._update(changes)

    def put_back(self, until_tomorrow: bool) -> None:
        """This attempt does not count."""

        def changes(run: Run, head: Head, job: Row, now: int) -> Row:
            why = "the space has spent its daily_tokens; it waits for the next UTC day" if until_tomorrow else None
            when = (now // instants.DAY + 1) * instants.DAY if until_tomorrow else now
            return {"state": "waiting", "lease": None, "attempts": job["attempts"] - 1, "error": why, **due(when)}

        self._update(changes)


def ended(state: str, now: int) -> Row:
    return {"state": state, "lease": None, "gathering": None, "finished_at": now, **due(None)}
