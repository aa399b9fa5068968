"""What the service adds to the same work in bare Cypher and to an empty FastAPI route. Embeddings are off."""

import random
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from socket import create_server

from fastapi import FastAPI

from benchmarks import bare, doors, world
from benchmarks.cases import THEN
from benchmarks.doors import Bench, Connection, Fields, InProcess, Rest, medians, print_table, seconds
from kg import instants
from kg.directory import lookup_key

_ROUNDS = 300
empty = FastAPI()


# Not `async`: a route that waits for a database's driver cannot be.
@empty.get("/")
def nothing() -> Fields:
    return {}


@contextmanager
def _empty_route() -> Iterator[Callable[[int], object]]:
    with create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "uvicorn", f"{__name__}:empty", "--port", str(port), "--no-access-log"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            next(line for line in server.stderr or () if b"running on" in line)
            connection = Connection(port)
            yield lambda _: connection.send("GET", "/", {})
        finally:
            server.kill()


class Run:
    def __init__(self, bench: Bench) -> None:
        self.store, self.here, self.rest = bench.engine.store, InProcess(bench.engine), bench.rest
        self.here("put_space", {"space": bare.twin(self.here.space)})
        self._new = count()

    def write(self, claims: list[Fields]) -> list[float]:
        """Seconds for the bare statements, in process, and through REST."""
        with bare.recording(self.store, self.here.space) as statements:
            here = seconds(self.here.perform, "add_knowledge", {"claims": claims})
        return [
            seconds(bare.replay, self.store, statements),
            here,
            seconds(self.rest, "add_knowledge", {"claims": claims}),
        ]

    def load(self, blocks: range) -> None:
        for door in (self.here, self.rest):
            world.load(door, blocks)

    def single_write(self) -> list[float]:
        meters = (
            {"subject": f"Meter {next(self._new)}", "predicate": "status", "value": 0} for _ in range(2 * _ROUNDS)
        )
        times = [self.write([each]) for each in meters][_ROUNDS:]
        return [1000 * statistics.median(door) for door in zip(*times, strict=True)]

    def reads(self, size: int, empty_route: Callable[[int], object]) -> dict[str, list[float]]:
        """Milliseconds for the bare query, in process, through REST, and for the empty route."""
        chance = random.Random(size)
        people = [f"Person {chance.randrange(100, world.people_among(size))}" for _ in range(4 * _ROUNDS)]
        point = {"valid_at": instants.parse(THEN, "UTC", "").instant, "known_at": instants.now()}
        here_ids, rest_ids = (
            [door("get_timeline", {"subject": each, "predicate": "lives_in"})["items"][0]["id"] for each in people]
            for door in (self.here, self.rest)
        )

        def as_of(door: Callable[[str, Fields], object], n: int) -> object:
            return door("find_knowledge", {"subject": people[n], "valid_at": THEN})

        actions: dict[str, list[Callable[[int], object]]] = {
            "As-of": [
                lambda n: self.store.read_text(bare.AS_OF, point | {"lookup": lookup_key(self.here.space, people[n])}),
                partial(as_of, self.here.perform),
                partial(as_of, self.rest),
            ],
            "Lineage": [
                lambda n: self.store.read_text(bare.LINEAGE, {"uid": f"{self.here.space}/{here_ids[n]}"}),
                lambda n: self.here.perform("get_lineage", {"id": here_ids[n]}),
                lambda n: self.rest("get_lineage", {"id": rest_ids[n]}),
            ],
        }
        return {name: medians([*each, empty_route], _ROUNDS, 3 * _ROUNDS) for name, each in actions.items()}


def measure(store: str, sizes: list[int]) -> None:
    rows = []
    with doors.opened(doors.stores()[store] | doors.NO_MODEL) as bench, _empty_route() as empty_route:
        # Lets the Java runtime compile, on a space of its own, so that the small size is not timed cold.
        Run(Bench(bench.engine, Rest(bench.rest.port, bench.rest.key))).load(range(2))
        run = Run(bench)
        for loaded, size in zip([0, *sizes], sizes, strict=False):
            run.load(range(loaded // world.BLOCK, size // world.BLOCK))
            reads = run.reads(size, empty_route)
            route = reads["As-of"][-1]
            times = reads | {"One write": [*run.single_write(), route]}
            for name, (floor, here, rest, route) in times.items():
                figures = map(doors.figure, (floor, route, here, rest))
                rows.append([name, f"{size:,}", *figures, f"{rest / (floor + route):.1f}x"])
    print(f"### Floors: {store}\n")
    print_table(
        ["Milliseconds", "Claims", "Bare Cypher", "Empty route", "In process", "REST", "REST / both floors"], rows
    )
