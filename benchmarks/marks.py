"""Runs one data set on a new store, and prints the share of its questions that met each measure."""

import argparse
import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.doors import print_table
from kg.engine import Engine
from kg.settings import Settings
from kg.wiring import open_engine

# A measure's name, and how one question did on it.
Marks = Iterator[tuple[str, float]]


def wait_for_vectors(engine: Engine) -> None:
    while engine.recall.vectors.status == "loading" or engine.recall.vectors.pending():
        if engine.recall.vectors.status == "unavailable":
            raise SystemExit("The embedding model cannot be had.")
        time.sleep(0.1)


def report(description: str, *sets: Callable[[Engine, Path], Marks], settings: tuple[str, ...] = ()) -> None:
    """Of the environment, only the settings that start with one of `settings` count."""
    by_name = {each.__name__: each for each in sets}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("name", choices=list(by_name))
    parser.add_argument("file", type=Path)
    parser.add_argument("--data", type=Path, help="keep the store here, so that the next run need not embed again")
    arguments = parser.parse_args()
    marks = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        environment = {name: value for name, value in os.environ.items() if name.startswith(settings)}
        engine = open_engine(Settings.from_environment(arguments.data or Path(scratch), environment))
        try:
            for measure, mark in by_name[arguments.name](engine, arguments.file):
                marks[measure].append(mark)
        finally:
            engine.close()
    rows = [[measure, f"{statistics.fmean(each):.1%}", f"{len(each):,}"] for measure, each in marks.items()]
    print_table([arguments.name, "Share", "Of"], rows)
