"""The embedded server's start, memory, small spaces and reads under load."""

import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import doors, world
from benchmarks.doors import Rest, print_table, seconds

_SPACES = 1000


def _load_apart(port: int, key: str, space: str, blocks: range) -> None:
    """In a process of its own, so that the reader does not wait for this one's interpreter."""
    rest = Rest(port, key)
    rest.space = space
    world.load(rest, blocks)


def _read(rest: Rest, number: int) -> float:
    time.sleep(0.005)
    return 1000 * seconds(
        rest, "find_knowledge", {"subject": f"Person {number % world.PEOPLE_A_BLOCK}", "valid_at": "2015"}
    )


def _p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def _both(times: list[float]) -> str:
    return " and ".join(f"{each:.1f} s" for each in times)


def _disk(folder: Path) -> int:
    return sum(each.stat().st_size for each in folder.rglob("*") if each.is_file())


def one_space(folder: Path, blocks: int) -> list[list[str]]:
    with doors.served(folder, doors.NO_MODEL) as (rest, pid), ProcessPoolExecutor(1) as pool:
        first = max(1, blocks - 3)
        world.load(rest, range(first))
        reader = Rest(rest.port, rest.key)
        reader.space = space = rest.space
        idle, busy = [_read(reader, number) for number in range(1000)][500:], list[float]()
        loading = pool.submit(_load_apart, rest.port, rest.key, space, range(first, max(2, blocks)))
        while not loading.done():
            busy.append(_read(reader, len(busy)))
        loading.result()
        peak = doors.peak_bytes(pid)
    # That server was killed, so the first of these starts also recovers its store, and finds no saved index.
    starts, searches = [], []
    for _ in range(2):
        started = time.perf_counter()
        with doors.served(folder, doors.NO_MODEL, gently=True) as (rest, _):
            rest.space = space
            _read(rest, 0)
            starts.append(time.perf_counter() - started)
            searches.append(seconds(rest, "recall", {"query": "Where does Person 7 live?"}))
    return [
        [
            "An as-of read's p95: idle, and during a bulk load",
            f"{_p95(idle):.1f} and {_p95(busy):.1f} ms; {_p95(busy) / _p95(idle):.1f}x",
        ],
        ["Peak memory", f"{peak / 1e6:,.0f} MB"],
        ["From the start to a first answer: after a kill, and after a stop", _both(starts)],
        ["Then the first search", _both(searches)],
    ]


def small_spaces(folder: Path) -> list[list[str]]:
    claims, costs = [claim for batch in world.batches(range(2)) for claim in batch], []
    size = len(claims) // _SPACES
    for spaces in (1, _SPACES):
        with doors.served(folder / str(spaces), doors.NO_MODEL) as (rest, pid):
            started = time.perf_counter()
            for number in range(_SPACES):
                rest.space = f"space-{number % spaces}"
                if number < spaces:
                    rest("put_space", {})
                rest("add_knowledge", {"claims": claims[number * size : (number + 1) * size]})
                rest("recall", {"query": "Who lives in Town 7?"})
            costs.append([time.perf_counter() - started, doors.peak_bytes(pid), _disk(folder / str(spaces))])
    ratios = ", ".join(
        f"{name} {many / one:.2f}x" for name, one, many in zip(("time", "memory", "disk"), *costs, strict=True)
    )
    return [[f"{len(claims):,} claims in {_SPACES:,} spaces, against one", ratios]]


def measure(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = one_space(Path(folder, "one"), size // world.BLOCK) + small_spaces(Path(folder))
    print(f"### Scale: embedded, {size:,} claims\n")
    print_table(["", ""], rows)
