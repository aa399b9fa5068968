"""Writers and readers go on while things break; then nothing may be lost, doubled, partial or changed.

`python -m benchmarks.faults --kills 100 [--neo4j]`. It needs Linux.
"""

import argparse
import os
import random
import resource
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import kg
from benchmarks import doors
from benchmarks.scripted_model import ScriptedModel
from docker import local_neo4j
from kg import instants

_WRITERS = 3
_LONGEST_STALL = 120


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Trial:
    def __init__(self, folder: Path, settings: dict[str, str]) -> None:
        self._folder, self._port, key = folder, _free_port(), secrets.token_hex(16)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("KG_")}
        self._environment = inherited | doors.NO_MODEL | settings | {"KG_ADMIN_KEY": key}
        self.client = kg.Client(f"http://127.0.0.1:{self._port}", key, space=f"trial-{secrets.token_hex(4)}", retries=0)
        self.acknowledged: list[str] = []
        self.answers: list[Any] = []
        self.refusals = 0
        self.stopping = threading.Event()
        self.start()

    def start(self, clock_offset: int = 0) -> None:
        """The clock is the one part that the machine cannot be asked to break for us."""
        program = f"import time; real = time.time_ns; time.time_ns = lambda: real() + {1000 * clock_offset}\n"
        program += "import sys; from kg_api.cli.main import main; sys.exit(main())"
        words = [sys.executable, "-P", "-c", program, "serve", "--data", str(self._folder), "--port", str(self._port)]
        self.server = subprocess.Popen(words, env=self._environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        if not (self.server.stdout and self.server.stdout.readline()):
            raise RuntimeError("the server did not start again")

    def kill(self) -> None:
        self.server.kill()
        self.server.communicate()

    def _insist(self, call: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + _LONGEST_STALL
        while True:
            try:
                return call()
            except kg.KgError as error:
                if error.status < 500 or time.monotonic() > deadline:
                    raise
                self.refusals += error.code != "unreachable"
                time.sleep(0.05)

    def write(self, writer: int) -> None:
        """Each change has two claims, one of them in a slot that all the writers fight over."""
        chance = random.Random(writer)
        for number in count():
            if self.stopping.is_set():
                return
            name, start = f"{writer}-{number}", instants.iso(chance.randrange(10**15))
            claims: Any = [
                {"subject": each, "predicate": "status", "value": name, "valid_from": start}
                for each in ("Shared", f"Meter {name}")
            ]
            self._insist(partial(self.client.add_knowledge, claims=claims, idempotency_key=name, reason=name))
            self.acknowledged.append(name)
            time.sleep(0.02)

    def read(self) -> None:
        chance = random.Random(0)
        while not self.stopping.wait(0.05):
            valid_at = instants.iso(chance.randrange(10**15))
            self.answers.append(self._insist(partial(self.client.find_knowledge, subject="Shared", valid_at=valid_at)))

    def progress(self, writes: int) -> None:
        wanted, deadline = len(self.acknowledged) + writes, time.monotonic() + _LONGEST_STALL
        while len(self.acknowledged) < wanted:
            if time.monotonic() > deadline:
                raise RuntimeError("the writers are stuck")
            time.sleep(0.003)

    def fill_the_disk(self) -> None:
        """No file of the server's may grow, until its writes have been refused."""
        refusals, limit = self.refusals, resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE, (1, limit[1]))
        deadline = time.monotonic() + 20
        while self.refusals < refusals + 5 and self.server.poll() is None:
            if time.monotonic() > deadline:
                raise RuntimeError("writes were acknowledged with no room for them")
            time.sleep(0.02)
        self.kill()
        self.start()

    def faults(self) -> list[str]:
        changes, after = Counter[str | None](), 0
        while page := self.client.find_changes(after=after, limit=1000).items:
            changes.update(each.reason for each in page if each.operation == "add_knowledge" and len(each.ids) == 2)
            after = page[-1].seq
        found = [f"{name} is stored {changes[name]} times" for name in self.acknowledged if changes[name] != 1]
        for name in self.acknowledged[:: 1 + len(self.acknowledged) // 300]:
            found += [f"{name} is partial"] * (len(self.client.find_knowledge(subject=f"Meter {name}").items) != 1)
        for answer in self.answers:
            again = self.client.find_knowledge(
                subject="Shared", valid_at=answer.valid_at.isoformat(), known_at=answer.known_at.isoformat()
            )
            found += [f"the answer as known at {answer.known_at} has changed"] * (again != answer)
        return found + [f"{fault.node} {fault.id}: {fault.detail}" for fault in self.client.verify().faults]


def run(
    folder: Path, settings: dict[str, str], kills: int, restart_store: Callable[[], None] | None = None
) -> tuple[int, list[str]]:
    """Gives the number of acknowledged writes, and what is wrong."""
    chance = random.Random(kills)
    with ScriptedModel() as model, ThreadPoolExecutor(_WRITERS + 1) as pool:
        model.otherwise = lambda request: threading.Event().wait(600)
        trial = Trial(folder, settings | model.settings)
        try:
            trial.client.put_space(ingestion={"seconds": 0})
            hanging: Any = [{"text": "The model never answers this."}]
            trial.client.add_events(events=hanging)
            workers = [pool.submit(trial.read), *(pool.submit(trial.write, each) for each in range(_WRITERS))]
            for number in range(kills):
                trial.progress(chance.randint(3, 25))
                trial.kill()
                trial.start(clock_offset=-instants.DAY * (number % 2))
                if restart_store and number % 10 == 0:
                    trial.progress(5)
                    restart_store()
                elif "KG_NEO4J_URI" not in settings and number % 10 == 0:
                    trial.progress(5)
                    trial.fill_the_disk()
            trial.progress(5)
            trial.stopping.set()
            for worker in workers:
                worker.result()
            faults = trial.faults()
            # Or its hanging job would go to whoever uses this store next.
            trial.client.erase(whole_space=True, dry_run=False)
            return len(trial.acknowledged), faults
        finally:
            trial.stopping.set()
            trial.kill()
            with suppress(Exception):
                trial.client.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--neo4j", action="store_true", help="on a Neo4j of its own, restarted at every tenth kill")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as neo4j:
        ports = _free_port(), _free_port()

        def restart() -> None:
            neo4j.close()
            settings["KG_NEO4J_PASSWORD"] = neo4j.enter_context(local_neo4j.running(Path(folder, "neo4j"), *ports))

        settings = {"KG_NEO4J_URI": f"bolt://127.0.0.1:{ports[0]}"} if arguments.neo4j else {}
        if arguments.neo4j:
            restart()
        writes, faults = run(Path(folder, "data"), settings, arguments.kills, restart if arguments.neo4j else None)
    print(f"{arguments.kills} kills, {writes:,} acknowledged writes, {len(faults)} faults", *faults[:20], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
