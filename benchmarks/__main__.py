"""Every measure of speed, in one run: `make bench`. It uses, and empties, the throwaway Neo4j at KG_TEST_NEO4J_URI."""

import argparse
import logging
from collections.abc import Callable
from functools import partial

from benchmarks import doors, files, floors, hub, operations, peer, scale
from benchmarks.world import BLOCK

_PARTS = ("peer", "floors", "operations", "hub", "scale", "files")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--stores", nargs="+", choices=list(doors.stores()), default=list(doors.stores()))
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000], help="multiples of 10,000")
    parser.add_argument(
        "--file", action="append", help="a real table and its flags for `kg import`, in one pair of quotes"
    )
    arguments = parser.parse_args()
    parts, sizes = arguments.only, sorted(set(arguments.sizes))
    if any(size <= 0 or size % BLOCK for size in sizes):
        parser.error("--sizes takes multiples of 10,000")
    logging.getLogger("neo4j").setLevel(logging.ERROR)
    for store in arguments.stores:
        runs: dict[str, list[Callable[[], None]]] = {
            "peer": [partial(peer.measure, sizes)] * (store == "neo4j"),
            "floors": [partial(floors.measure, store, sizes)],
            "operations": [partial(operations.measure, store, size) for size in sizes],
            "hub": [partial(hub.measure, store, sizes[-1])],
            "scale": [partial(scale.measure, sizes[-1])] * (store == "embedded"),
            "files": [partial(files.measure, store, arguments.file)] * bool(arguments.file),
        }
        for run in (each for part in parts for each in runs[part]):
            if store == "neo4j":
                doors.empty_neo4j()
            run()


if __name__ == "__main__":
    main()
