"""Puts an engine together from its settings."""

from collections.abc import Callable
from functools import partial

from kg import instants
from kg.curation import running, runs
from kg.engine import Engine
from kg.pipeline import extracting, judging
from kg.pipeline.worker import Pipeline
from kg.recall.service import Recall
from kg.settings import Settings

_RUNNERS = {"extract": extracting.run, "judge": judging.run, "curate": running.run}


def open_engine(settings: Settings, clock: Callable[[], int] = instants.now) -> Engine:
    engine = Engine(settings.open_store(), clock)
    engine.recall = Recall(engine, settings)
    engine.pipeline = Pipeline(engine, settings, _RUNNERS, [partial(runs.start_due_runs, engine)])
    engine.pipeline.start()
    return engine
