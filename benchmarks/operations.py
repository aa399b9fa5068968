"""Every operation through each door that has it, and every page of the console, with the default embedding model."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import anyio.from_thread
import mcp

from benchmarks import console, doors, marks, world
from benchmarks.cases import CASES, Case, Scene
from benchmarks.doors import KG, Fields, InProcess, Rest, print_table, seconds
from benchmarks.scripted_model import ScriptedModel
from kg.settings import Settings
from kg.wiring import open_engine
from kg_api.mcp.tools import TOOLS

_MOST_ROUNDS, _SECONDS_A_CASE = 100, 0.7
# What takes longer than this is timed through REST alone. A door adds nothing that would show.
_LONG_MILLISECONDS = 1000
_TOOL_OF = {tool.operation: name for name, tool in TOOLS.items()}
_DOORS = ("REST", "MCP", "Command", "In process")
Perform = Callable[[Case, Fields], object]


def _median(scene: Scene, case: Case, perform: Perform) -> float:
    """Of the later half of the rounds, in milliseconds."""
    taken, deadline = list[float](), time.monotonic() + _SECONDS_A_CASE
    while not taken or (len(taken) < _MOST_ROUNDS and time.monotonic() < deadline):
        taken.append(1000 * seconds(perform, case, case.fields(scene)))
    if len(taken) == 1 and taken[0] < _LONG_MILLISECONDS:
        taken.append(1000 * seconds(perform, case, case.fields(scene)))
    return statistics.median(taken[len(taken) // 2 :])


@contextmanager
def _editor(rest: Rest) -> Iterator[Perform]:
    client = mcp.Client(mcp.StdioServerParameters(command=KG, args=["mcp"], env=rest.environment))
    with anyio.from_thread.start_blocking_portal() as portal, portal.wrap_async_context_manager(client):

        def call(case: Case, fields: Fields) -> None:
            if (reply := portal.call(client.call_tool, _TOOL_OF[case.operation], fields)).is_error:
                raise RuntimeError(reply.content)

        yield call


def _command(rest: Rest, case: Case, fields: Fields) -> None:
    words = [word.format_map(fields) for word in (case.command or "").split()]
    subprocess.run([KG, *words], env=rest.environment, check=True, capture_output=True)


def measure(store: str, size: int, cases: Sequence[Case] = CASES) -> None:
    times: dict[Case, dict[str, float]] = {case: {} for case in cases}
    peaks = {}

    def through(door: str, scene: Scene, perform: Perform, some: list[Case]) -> None:
        for case in some:
            if times[case].get("REST", 0) < _LONG_MILLISECONDS:
                times[case][door] = _median(scene, case, perform)
                print(f"{door} {case.label}: {times[case][door]:.1f} ms", file=sys.stderr, flush=True)

    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        data, settings = Path(folder, "data"), doors.stores()[store] | model.settings | {"KG_BACKUP_DIR": folder}
        with doors.served(data, settings) as (rest, pid), _editor(rest) as call_tool:
            load_seconds = seconds(world.load, rest, range(size // world.BLOCK))
            vector_seconds = seconds(doors.wait_for_vectors, rest)
            scene = Scene(rest, size)
            for case in cases:
                if case.operation == "export_ledger":
                    pages = console.page_times(rest, scene)
                    peaks["before whole-space operations"] = doors.peak_bytes(pid)
                through("REST", scene, lambda case, fields: rest(case.operation, fields), [case])
                through("MCP", scene, call_tool, [case] * (case.operation in _TOOL_OF))
                through("Command", scene, partial(_command, rest), [case] * bool(case.command))
            peaks["in all"] = doors.peak_bytes(pid)
        with closing(open_engine(Settings.from_environment(data, settings))) as engine:
            here = InProcess(engine, rest.space)
            here.perform("recall", {"query": "Build the index"})
            marks.wait_for_vectors(engine)
            through(
                "In process", Scene(here, size), lambda case, fields: here.perform(case.operation, fields), [*cases]
            )

    print(f"### Operations: {store}, {size:,} claims\n")
    print(f"Loading took {load_seconds:,.1f} s, and the vectors {vector_seconds:,.1f} s more.")
    print("The server's peak memory:", "; ".join(f"{peak / 1e6:,.0f} MB {when}" for when, peak in peaks.items()), "\n")
    print_table(
        ["Milliseconds", *_DOORS],
        [[case.label, *(doors.figure(each.get(door)) for door in _DOORS)] for case, each in times.items()],
    )
    print_table(["Console", "Milliseconds"], [[name, doors.figure(each)] for name, each in pages.items()])
