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
from kg.transfer import backups

_RUNNERS = {"extract": extracting.run, "judge": judging.run, "curate": running.run}


def open_engine(settings: Settings, clock: Callable[[], int] = instants.now) -> Engine:
    return start_services(Engine(settings.open_store(), clock), settings)


def start_services(engine: Engine, settings: Settings) -> Engine:
    engine.settings = settings
    engine.recall = Recall(engine, settings)
    engine.closing.callback(engine.recall.close)
    engine.pipeline = Pipeline(
        engine, settings, _RUNNERS, [partial(each, engine) for each in (runs.start_due_runs, backups.make_due_backups)]
    )
    engine.pipeline.start()
    engine.closing.callback(engine.pipeline.close)
    return engine
