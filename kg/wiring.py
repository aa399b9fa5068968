"""Puts an engine together from its settings."""

from collections.abc import Callable

from kg import instants
from kg.engine import Engine
from kg.pipeline.worker import Pipeline
from kg.recall.service import Recall
from kg.settings import Settings


def open_engine(settings: Settings, clock: Callable[[], int] = instants.now) -> Engine:
    engine = Engine(settings.open_store(), clock)
    engine.recall = Recall(engine, settings)
    engine.pipeline = Pipeline(engine, settings)
    engine.pipeline.start()
    return engine
