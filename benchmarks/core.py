"""As-of, two hops, lineage, one write and bulk load, at 10,000 and 100,000 claims: `make bench`."""

import argparse
import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

from benchmarks import bare, doors
from benchmarks.doors import Bench, Fields, InProcess, Rest, medians, print_table, seconds
from kg import instants
from kg.directory import lookup_key
from kg.engine import ADMIN, Call
from kg.operations import OPERATIONS

BLOCK = 10_000
PEOPLE_A_BLOCK = 1000
LONG_SLOT = 10_000
VALID_AT = "2015-06"
Door = InProcess | Rest


def block(number: int) -> Iterator[list[Fields]]:
    """10,000 claims about 1,000 people, in batches and in no order of time, so that many close or split others."""
    chance = random.Random(number)
    people = range(number * PEOPLE_A_BLOCK, (number + 1) * PEOPLE_A_BLOCK)
    claims = []
    for person in people:
        years = chance.sample(range(2000, 2025), 10)
        said: list[tuple[str, Fields]] = [
            *(("lives_in", {"object": f"Town {number}.{chance.randrange(200)}"}) for _ in range(3)),
            *(("works_at", {"object": f"Firm {number}.{chance.randrange(200)}"}) for _ in range(2)),
            *(("knows", {"object": f"Person {chance.choice(people)}"}) for _ in range(3)),
            *(("salary", {"value": chance.randrange(30_000, 90_000)}) for _ in range(2)),
        ]
        for year, (predicate, target) in zip(years, said, strict=True):
            start = f"{year}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
            claims.append({"subject": f"Person {person}", "predicate": predicate, "valid_from": start, **target})
    chance.shuffle(claims)
    return (claims[first : first + 1000] for first in range(0, BLOCK, 1000))


class Run:
    def __init__(self, bench: Bench) -> None:
        self.store, self.here, self.rest = bench.engine.store, InProcess(bench.engine), bench.rest
        OPERATIONS["put_space"](Call(bench.engine, ADMIN, bare.twin(self.here.space)), {})
        self._blocks, self._new = count(), count()

    def write(self, claims: list[Fields]) -> list[float]:
        """Seconds for the bare statements, in process, and through REST."""
        with bare.recording(self.store, self.here.space) as statements:
            here = seconds(self.here, "add_knowledge", {"claims": claims})
        return [
            seconds(bare.replay, self.store, statements),
            here,
            seconds(self.rest, "add_knowledge", {"claims": claims}),
        ]

    def load(self, blocks: int) -> list[float]:
        """Claims a second."""
        times = [self.write(batch) for _ in range(blocks) for batch in block(next(self._blocks))]
        return [blocks * BLOCK / sum(door) for door in zip(*times, strict=True)]

    def single_write(self, rounds: int) -> list[float]:
        times = [self.write([self._fresh_claim()]) for _ in range(2 * rounds)][rounds:]
        return [1000 * sorted(door)[rounds // 2] for door in zip(*times, strict=True)]

    def _fresh_claim(self) -> Fields:
        return {"subject": f"Meter {next(self._new)}", "predicate": "status", "value": 0, "valid_from": "2020"}

    def reads(self, size: int, rounds: int) -> dict[str, list[float]]:
        chance = random.Random(size)
        people = [f"Person {chance.randrange(size // 10)}" for _ in range(4 * rounds)]
        point = {"valid_at": instants.parse(VALID_AT, "UTC", "").instant, "known_at": instants.now()}
        version_ids = {
            door: [
                door.json("get_timeline", {"subject": each, "predicate": "lives_in"})["items"][0]["id"]
                for each in people
            ]
            for door in (self.here, self.rest)
        }

        def by_name(query: str, number: int) -> object:
            return self.store.read_text(query, point | {"lookup": lookup_key(self.here.space, people[number])})

        def timed(floor: Callable[[int], object], operation: str, fields: Callable[[Door, int], Fields]) -> list[float]:
            def ask(door: Door, number: int) -> object:
                return door(operation, fields(door, number))

            return medians([floor, partial(ask, self.here), partial(ask, self.rest)], rounds, 3 * rounds)

        return {
            "as-of": timed(
                partial(by_name, bare.AS_OF),
                "find_knowledge",
                lambda _, n: {"subject": people[n], "valid_at": VALID_AT},
            ),
            "2 hops": timed(
                partial(by_name, bare.TWO_HOPS),
                "get_neighbourhood",
                lambda _, n: {"entity": people[n], "valid_at": VALID_AT, "depth": 2},
            ),
            "lineage": timed(
                lambda n: self.store.read_text(bare.LINEAGE, {"uid": f"{self.here.space}/{version_ids[self.here][n]}"}),
                "get_lineage",
                lambda door, n: {"id": version_ids[door][n]},
            ),
        }

    def long_slot(self, door: Door, rounds: int) -> list[float]:
        """A write to a new slot, then the newest value and a back-dated one in a slot with 10,000 earlier ones."""
        day, hour = 86_400_000_000, 3_600_000_000

        def say(*times: int) -> None:
            claims = [
                {"subject": "Gauge", "predicate": "status", "value": at, "valid_from": instants.iso(at)} for at in times
            ]
            door("add_knowledge", {"claims": claims})

        for first in range(0, LONG_SLOT, 1000):
            say(*(number * day for number in range(first, first + 1000)))
        earlier = random.Random(0).sample(range(LONG_SLOT), 2 * rounds)
        actions: list[Callable[[int], Any]] = [
            lambda _: door("add_knowledge", {"claims": [self._fresh_claim()]}),
            lambda number: say((LONG_SLOT + number) * day),
            lambda number: say(earlier[number] * day + hour),
        ]
        return medians(actions, rounds, rounds)


def measure(name: str, settings: dict[str, str], sizes: list[int], rounds: int) -> None:
    with doors.opened(settings | doors.NO_MODEL) as bench:
        # Lets the Java runtime compile, on a space of its own, so that the small size is not timed cold.
        Run(Bench(bench.engine, Rest(bench.rest.port, bench.rest.key))).load(2)
        run, loaded = Run(bench), 0
        rates, times = {}, {}
        for size in sizes:
            rates[size] = run.load((size - loaded) // BLOCK)
            times[size], loaded = run.reads(size, rounds) | {"one write": run.single_write(rounds)}, size
        long_slots = {door.name: run.long_slot(door, rounds) for door in (run.here, run.rest)}

    print(f"### {name}\n")
    rows = []
    for operation, small in times[sizes[0]].items():
        for size in sizes:
            cells = zip(times[size][operation], small, strict=True)
            rows.append(
                [
                    f"{operation}, ms",
                    f"{size:,}",
                    *(f"{ms:.2f}" + f" ({ms / first:.2f}x)" * (size > sizes[0]) for ms, first in cells),
                ]
            )
    for size, (floor, *others) in rates.items():
        rows.append(
            [
                "bulk load, claims/s",
                f"{size:,}",
                f"{floor:,.0f}",
                *(f"{rate:,.0f} ({rate / floor:.0%} of bare)" for rate in others),
            ]
        )
    print_table(["", "Claims", "Bare Cypher", "In process", "REST"], rows)
    print_table(
        ["One write, ms", "To a new slot", f"The newest of {LONG_SLOT:,}", f"Back-dated among {LONG_SLOT:,}"],
        [
            [door, f"{new:.2f}", *(f"{ms:.2f} ({ms / new:.2f}x)" for ms in others)]
            for door, (new, *others) in long_slots.items()
        ],
    )
    print(f"The server's peak memory was {bench.server_peak_bytes / 1e6:,.0f} MB.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=list(doors.stores()))
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000], help="multiples of 10,000")
    parser.add_argument("--rounds", type=int, default=300)
    arguments = parser.parse_args()
    for name, settings in doors.stores().items():
        if arguments.store in (None, name):
            measure(name, settings, arguments.sizes, arguments.rounds)


if __name__ == "__main__":
    main()
