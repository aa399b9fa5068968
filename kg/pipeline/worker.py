"""The threads that take due jobs from the graph. Any number of processes may run them on one store."""

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from kg import ids
from kg.engine import Engine
from kg.errors import Clash, Invalid, KgError, NotFound
from kg.pipeline.bell import Bell
from kg.pipeline.model import LanguageModel, ModelFailure
from kg.pipeline.task import LeaseLost, OverBudget, Task
from kg.settings import Settings

POLL_SECONDS = 1.0
CHORE_SECONDS = 60.0
_LOOKED_AT = 20
_LAST_WORDS_SECONDS = 2.0
_log = logging.getLogger(__name__)


def _model(settings: Settings) -> LanguageModel | None:
    if bool(settings.llm_url) != bool(settings.llm_model):
        raise Invalid("KG_LLM_URL", "give both this and KG_LLM_MODEL, or neither")
    if not (settings.llm_url and settings.llm_model):
        return None
    return LanguageModel(settings.llm_url, settings.llm_model, settings.llm_key, float(settings.llm_timeout))


class Pipeline:
    def __init__(
        self,
        engine: Engine,
        settings: Settings,
        runners: Mapping[str, Callable[[Task], None]],
        chores: list[Callable[[], None]],
    ) -> None:
        """There is a runner for each kind of job. The chores are done about once a minute."""
        self._engine, self.model, self._runners, self._chores = engine, _model(settings), runners, chores
        self._lease_seconds = float(settings.lease_seconds)
        self._tasks: set[Task] = set()
        self._closing = threading.Event()
        # Rung when there may be work, and when a job has ended.
        self.work, self.job_ended = Bell(), Bell()
        # Otherwise every idle worker would go for the same job.
        self._choosing = threading.Lock()
        self._workers = [
            threading.Thread(target=self._work, name="jobs", daemon=True) for _ in range(int(settings.workers))
        ]
        self._keeper = threading.Thread(target=self._keep_leases, name="leases", daemon=True)
        self._scheduler = threading.Thread(target=self._do_chores, name="chores", daemon=True)

    @property
    def closing(self) -> bool:
        return self._closing.is_set()

    @property
    def busy(self) -> int:
        return len(self._tasks)

    @property
    def is_working(self) -> bool:
        return not self.closing and all(thread.is_alive() for thread in (*self._workers, self._keeper))

    def stop(self) -> None:
        """Take no more jobs, and answer those who wait for one."""
        self._closing.set()
        self.work.ring()
        self.job_ended.ring()

    def start(self) -> None:
        for thread in (*self._workers, self._keeper, self._scheduler):
            thread.start()

    def close(self) -> None:
        """A call to the model is not waited for. Its job goes back to the queue."""
        self.stop()
        self._keeper.join()
        self._scheduler.join()
        for task in list(self._tasks):
            with suppress(LeaseLost, KgError):
                task.put_back(until_tomorrow=False)
        for worker in self._workers:
            worker.join(_LAST_WORDS_SECONDS if self._tasks else None)

    def _work(self) -> None:
        while not self.closing:
            rings = self.work.rings
            try:
                if self._run_one():
                    continue
            except Exception as error:
                if not self.closing:
                    _log.warning("jobs cannot be run now (%s)", type(error).__name__)
            # With no model, a job comes only from a request, and that rings.
            self.work.wait(rings, POLL_SECONDS if self.model else self._lease_seconds)
        if self.model:
            self.model.hang_up()

    def _run_one(self) -> bool:
        with self._choosing:
            task = self._take()
        if task is None:
            return False
        self._tasks.add(task)
        try:
            with suppress(NotFound):
                self._attempt(task)
        finally:
            self._tasks.discard(task)
            self.job_ended.ring()
        return True

    def _take(self) -> Task | None:
        engine = self._engine
        due = {"after": "", "before": ids.sortable_time(engine.clock() + 1), "has_model": bool(self.model)}
        while rows := engine.store.read("jobs/due", limit=_LOOKED_AT, **due):
            for row in rows:
                # A space that is being erased or restored must not hold up the jobs of others.
                with suppress(NotFound, Clash):
                    if task := Task.take(engine, row["space"], row["id"], self.model, int(self._lease_seconds * 1e6)):
                        return task
            due["after"] = rows[-1]["due"]
        return None

    def _attempt(self, task: Task) -> None:
        with suppress(LeaseLost):
            try:
                self._runners[task.job["kind"]](task)
            except OverBudget:
                task.put_back(until_tomorrow=True)
            except ModelFailure as failure:
                task.fail(str(failure), failure.final)
            except LeaseLost:
                raise
            except Exception as error:
                if not self.closing:
                    # The type alone, since a message may quote the text.
                    _log.warning("job %s failed (%s)", task.job["id"], type(error).__name__)
                    task.fail(f"the service failed ({type(error).__name__})", final=False)

    def _do_chores(self) -> None:
        while not self._closing.wait(CHORE_SECONDS):
            for chore in self._chores:
                try:
                    chore()
                except Exception as error:
                    _log.warning("a scheduled task failed (%s)", type(error).__name__)

    def _keep_leases(self) -> None:
        while not self._closing.wait(self._lease_seconds / 3):
            for task in list(self._tasks):
                with suppress(LeaseLost, KgError):
                    task.renew()
