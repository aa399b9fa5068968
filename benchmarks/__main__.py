"""Every measure of speed, in one run: `make bench`. Neo4j is used if KG_TEST_NEO4J_URI names a throwaway one."""

import argparse
import logging

from benchmarks import doors, files, floors, hub, operations, peer, scale
from benchmarks.world import BLOCK

# Graphiti comes first, while Neo4j is empty: its searches would pay for the other parts' nodes.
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
    if "peer" in parts and "neo4j" in arguments.stores:
        peer.measure(sizes)
    for store in arguments.stores:
        if "floors" in parts:
            floors.measure(store, sizes)
        for size in sizes if "operations" in parts else ():
            operations.measure(store, size)
        if "hub" in parts:
            hub.measure(store, sizes[-1])
        if "scale" in parts and store == "embedded":
            scale.measure(sizes[-1])
        if "files" in parts and arguments.file:
            files.measure(store, arguments.file)


if __name__ == "__main__":
    main()
