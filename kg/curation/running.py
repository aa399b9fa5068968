"""One run of the curator, as a job. Each step is a change of its own, so a run can stop anywhere."""

from collections.abc import Iterable
from functools import partial
from itertools import islice

from kg import instants
from kg.curation import actions, free_pass, paid_pass
from kg.curation.actions import Step
from kg.curation.survey import Survey
from kg.errors import Clash, Invalid, NotFound
from kg.pipeline import prompts
from kg.pipeline.task import Task
from kg.recall import attention
from kg.records import to_json
from kg.schemas.writes import Write
from kg.tokens import count_tokens
from kg.writing.draft import Draft

# Room is kept for the answer.
_ANSWER_TOKENS_A_CASE = 150


class _Capped(Exception):
    pass


class _Run:
    def __init__(self, task: Task) -> None:
        self._task, self._job = task, task.job
        self._taken = sum(
            row["count"] for row in task.call.engine.store.read("curation/run_counts", run=task.job["uid"])
        )
        self.planned: list[tuple[str, list[str], str | None]] = []
        self.cursors: dict[str, int] = {}

    def _survey(self, cursor: str) -> Survey:
        head = self._task.call.engine.head(self._task.call.space)
        return Survey(
            self._task.call,
            None if self._job["everything"] else getattr(head, cursor),
            self._job["ids"] if self._job["chosen"] else None,
        )

    def _take(self, step: Step) -> bool:
        if self._taken >= self._job["most_actions"]:
            raise _Capped(f"It stopped at its cap of {self._taken:,} actions. The next run goes on.")
        if self._job["dry_run"]:
            self.planned.append((step.action, step.ids, step.reason))
        else:
            try:
                write = Write(actor=step.proposer.get("model", "curator")[:200], reason=step.reason)
                self._task.step(f"curate_{step.action}", write, partial(self._fill, step))
            except (Invalid, NotFound, Clash):
                return False  # Its items have changed meanwhile, or the action's checks refuse it.
        self._taken += 1
        return True

    def _fill(self, step: Step, draft: Draft) -> None:
        draft.cause, draft.sealed_with = "model" if step.proposer else "curator", {"run": self._job["uid"]}
        actions.take(draft, step)

    def _take_all(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self._take(step)

    def free(self) -> None:
        engine, merged = self._task.call.engine, set[str]()
        survey = self._survey("curated_to")
        self._take_all(free_pass.merges(survey, merged))
        seen_to = survey.snapshot.known_at
        survey = self._survey("curated_to") if merged else survey
        self._take_all(free_pass.relations(survey, merged))
        self._take_all(free_pass.entity_steps(survey))
        if not self._job["chosen"]:
            engine.recall.served.flush()
            attention.refresh(engine, survey.index, at_once=True)
            self._take_all(free_pass.archives(survey, engine.clock()))
            attention.refresh(engine, survey.index, at_once=True)
        self.cursors["curated_to"] = seen_to

    def paid(self) -> None:
        task, survey = self._task, self._survey("model_curated_to")
        groups, spent = (
            paid_pass.candidates(survey, self._job["chosen"]),
            self._job["input_tokens"] + self._job["output_tokens"],
        )

        def meter(sent: int, received: int) -> None:
            nonlocal spent
            spent += sent + received
            task.meter(sent, received)

        while task.model and (some := list(islice(groups, paid_pass.CASES_A_CALL))):
            material = paid_pass.material(some)
            needed = count_tokens(prompts.CURATE + material) + _ANSWER_TOKENS_A_CASE * len(some)
            if spent + needed > self._job["most_tokens"]:
                raise _Capped(f"It stopped at its cap of {self._job['most_tokens']:,} tokens. The next run goes on.")
            if self._job["dry_run"]:
                spent += needed
                self.planned += [("ask", [each.id for each in group], None) for group in some]
                continue
            task.reserve(needed)
            answer = task.model.ask(prompts.CURATE, material, prompts.Decisions, meter)
            for proposed, leave in paid_pass.steps(some, answer, task.model_name):
                # The verdict covers the whole case, so that it is not put to the model again.
                if not self._take(proposed) or set(proposed.ids) != set(leave.ids):
                    self._take(leave)
        self.cursors["model_curated_to"] = survey.snapshot.known_at


def run(task: Task) -> None:
    work, notices, job = _Run(task), [], task.job
    try:
        # Chosen items go to the model first, while they are still as the caller saw them.
        passes = [work.free, *[work.paid] * job["needs_model"]]
        for each in reversed(passes) if job["chosen"] else passes:
            each()
    except _Capped as cap:
        notices.append(str(cap))
    cursors = (
        {}
        if job["dry_run"] or job["chosen"]
        else {name: at for name, at in work.cursors.items() if at > instants.EARLIEST}
    )
    task.done(
        {"planned": to_json(work.planned), "notices": notices},
        lambda run: run("admin/set_space", space=job["space"], changes=cursors),
    )
