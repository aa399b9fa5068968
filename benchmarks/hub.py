"""Reads and writes on an entity with 100,000 edges, through REST: `python -m benchmarks.hub`."""

from functools import partial

from benchmarks import doors
from benchmarks.doors import Fields, Rest, medians, print_table

SPOKES = 100_000


def _link(target: str, **more: str) -> Fields:
    return {"subject": "Hub", "predicate": "links_to", "object": target, "valid_from": "2020", **more}


def _ask(rest: Rest, operation: str, fields: Fields, number: int) -> None:
    rest(operation, {"claims": [_link(f"Latecomer {number}")]} if operation == "add_knowledge" else fields)


def main() -> None:
    asked: dict[str, tuple[str, Fields]] = {
        "A page of its facts": ("find_knowledge", {"subject": "Hub"}),
        "Its facts of one predicate": ("find_knowledge", {"subject": "Hub", "predicate": "links_to"}),
        "Its profile": ("get_profile", {"entity": "Hub"}),
        "A page of a neighbour's 2 hops": ("get_neighbourhood", {"entity": "Spoke 1", "depth": 2}),
        "A path across it": ("find_paths", {"source": "Spoke 1", "target": "Spoke 2"}),
        "A page of a diff": ("get_diff", {"from_valid_at": "2019"}),
        "One more edge": ("add_knowledge", {}),
    }
    columns, peaks = {}, {}
    for name, settings in doors.stores().items():
        with doors.opened(settings | doors.NO_MODEL) as bench:
            for first in range(0, SPOKES, 1000):
                bench.rest("add_knowledge", {"claims": [_link(f"Spoke {n}") for n in range(first, first + 1000)]})
            times = medians([partial(_ask, bench.rest, *each) for each in asked.values()], 7, 3)
            times.append(
                1000 * doors.seconds(bench.rest, "declare_predicate", {"name": "links_to", "cardinality": "many"})
            )
        columns[name], peaks[name] = times, f"{bench.server_peak_bytes / 1e6:,.0f} MB"
    labels = [*asked, "Declaring its predicate, which revises every edge"]
    rows = [[label, *(f"{times[row]:,.0f}" for times in columns.values())] for row, label in enumerate(labels)]
    print_table(["Milliseconds", *columns], [*rows, ["The server's peak memory", *peaks.values()]])


if __name__ == "__main__":
    main()
