"""Reads and writes on an entity that has every edge of its space, through REST."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks import doors
from benchmarks.doors import Fields, Rest, medians, print_table


def _link(target: str, **more: str) -> Fields:
    return {"subject": "Hub", "predicate": "links_to", "object": target, "valid_from": "2020", **more}


def _ask(rest: Rest, operation: str, fields: Fields, number: int) -> None:
    rest(operation, {"claims": [_link(f"Latecomer {number}")]} if operation == "add_knowledge" else fields)


def measure(store: str, spokes: int) -> None:
    asked: dict[str, tuple[str, Fields]] = {
        "A page of its facts": ("find_knowledge", {"subject": "Hub"}),
        "Its facts of one predicate": ("find_knowledge", {"subject": "Hub", "predicate": "links_to"}),
        "Its profile": ("get_profile", {"entity": "Hub"}),
        "A page of a neighbour's 2 hops": ("get_neighbourhood", {"entity": "Spoke 1", "depth": 2}),
        "A path across it": ("find_paths", {"source": "Spoke 1", "target": "Spoke 2"}),
        "A page of a diff": ("get_diff", {"from_valid_at": "2019"}),
        "One more edge": ("add_knowledge", {}),
    }
    settings = doors.stores()[store] | doors.NO_MODEL
    with tempfile.TemporaryDirectory() as folder, doors.served(Path(folder), settings) as (rest, pid):
        for first in range(0, spokes, 1000):
            rest("add_knowledge", {"claims": [_link(f"Spoke {n}") for n in range(first, first + 1000)]})
        times = dict(zip(asked, medians([partial(_ask, rest, *each) for each in asked.values()], 7, 3), strict=True))
        declaring = doors.seconds(rest, "declare_predicate", {"name": "links_to", "cardinality": "many"})
        times["Declaring its predicate, which revises every edge"] = 1000 * declaring
        times["The server's peak memory, MB"] = doors.peak_bytes(pid) / 1e6
    print(f"### A hub: {store}, {spokes:,} edges\n")
    print_table(["", "Milliseconds"], [[label, doors.figure(each)] for label, each in times.items()])
