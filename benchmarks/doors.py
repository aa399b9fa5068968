"""The ways in that are timed, and the timing."""

import os
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import orjson
from neo4j import GraphDatabase

from kg.engine import ADMIN, Call, Engine
from kg.operations import OPERATIONS
from kg.schemas.audit import Download
from kg.settings import Settings
from kg.wiring import open_engine

Fields = dict[str, Any]
# For timing the graph alone, with no vectors being made on the other core.
NO_MODEL = {"KG_EMBEDDING_MODEL": "off"}
KG = str(Path(sys.executable).with_name("kg"))
_STALL_SECONDS = 300


class InProcess:
    def __init__(self, engine: Engine, space: str | None = None) -> None:
        self.engine, self.space = engine, space or f"bench-{secrets.token_hex(4)}"
        self("put_space", {})

    def perform(self, operation: str, fields: Fields) -> Any:
        """As on the other door, a field `space` picks another space."""
        fields = dict(fields)
        reply = OPERATIONS[operation](Call(self.engine, ADMIN, fields.pop("space", self.space)), fields)
        if isinstance(reply, Download):
            reply.text = b"".join(reply.chunks()).decode()
        return reply

    def __call__(self, operation: str, fields: Fields) -> Fields:
        reply: Fields = self.perform(operation, fields).model_dump(mode="json")
        return reply


class Connection:
    def __init__(self, port: int, key: str = "") -> None:
        self.port, self.key, self.url = port, key, f"http://127.0.0.1:{port}"
        self._connection, self._used_at = HTTPConnection("127.0.0.1", port), time.monotonic()

    def send(self, method: str, path: str, fields: Fields) -> Any:
        if time.monotonic() - self._used_at > 4:
            self._connection.close()  # The server has closed its end by now.
        body = orjson.dumps(fields) if method in ("POST", "PUT") else None
        target = quote(path) if body else f"{quote(path)}?{urlencode(fields)}"
        self._connection.request(method, target, body, {"Authorization": f"Bearer {self.key}"})
        reply = self._connection.getresponse()
        content, self._used_at = reply.read(), time.monotonic()
        if reply.status != 200:
            raise RuntimeError(content)
        return {"text": content.decode()} if reply.getheader("Content-Disposition") else orjson.loads(content)


class Rest(Connection):
    def __init__(self, port: int, key: str) -> None:
        super().__init__(port, key)
        self.space = f"bench-{secrets.token_hex(4)}"
        self("put_space", {})

    def __call__(self, operation: str, fields: Fields) -> Any:
        route = OPERATIONS[operation]
        others = {name: value for name, value in fields.items() if f"{{{name}}}" not in route.path}
        return self.send(route.method, route.path.format_map({"space": self.space} | fields), others)

    @property
    def environment(self) -> dict[str, str]:
        """For a `kg` command that is to use this server and space."""
        return os.environ | {"KG_URL": self.url, "KG_KEY": self.key, "KG_SPACE": self.space}


Door = InProcess | Rest


def every_fact(door: Door) -> list[Fields]:
    pages = [door("get_timeline", {"limit": 1000})]
    while pages[-1]["next"]:
        pages.append(door("get_timeline", {"limit": 1000, "cursor": pages[-1]["next"]}))
    return [fact for page in pages for fact in page["items"]]


def wait_for_vectors(rest: Rest) -> None:
    last, moved_at = None, time.monotonic()
    while time.monotonic() - moved_at < _STALL_SECONDS:
        health = rest.send("GET", "/healthz", {})
        if health["embeddings"] == "ready" and not health["pending_vectors"]:
            return
        if health != last:
            last, moved_at = health, time.monotonic()
        time.sleep(0.05)
    raise SystemExit(f"The server has stopped making vectors: {last}")


@dataclass
class Bench:
    """One store, reached in this process and through a server process."""

    engine: Engine
    rest: Rest


def stores() -> dict[str, dict[str, str]]:
    """The settings of each store that can be had. Neo4j is only ever the throwaway one."""
    found: dict[str, dict[str, str]] = {"embedded": {}}
    if "KG_TEST_NEO4J_URI" in os.environ:
        found["neo4j"] = {f"KG_NEO4J_{name}": os.environ[f"KG_TEST_NEO4J_{name}"] for name in ("URI", "PASSWORD")}
    return found


def empty_neo4j() -> None:
    """So that no part of a run pays for the nodes or indexes of another. Erstwhile's own schema stays."""
    address, password = stores()["neo4j"].values()
    with GraphDatabase.driver(address, auth=("neo4j", password)) as driver, driver.session() as session:
        others = "SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' AND NOT name STARTS WITH 'kg_' RETURN name"
        for name in session.run(others).value():
            session.run(f"DROP INDEX `{name}`").consume()
        for pattern in ("()-[n]->()", "(n) WHERE NOT n:StoreFormat"):
            session.run(f"MATCH {pattern} CALL (n) {{ DELETE n }} IN TRANSACTIONS OF 20000 ROWS").consume()


@contextmanager
def served(data: Path, settings: dict[str, str], gently: bool = False) -> Iterator[tuple[Rest, int]]:
    """A server and its process id. In the end it is killed, or else stopped gently."""
    key = secrets.token_hex(16)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KG_")}
    with subprocess.Popen(
        [KG, "serve", "--data", data, "--port", "0"],
        env=environment | settings | {"KG_ADMIN_KEY": key},
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            [port] = re.findall(r"127.0.0.1:(\d+)", server.stdout.readline() if server.stdout else "")
            yield Rest(int(port), key), server.pid
        finally:
            (server.terminate if gently else server.kill)()


def peak_bytes(pid: int) -> int:
    # Not getrusage, whose figure for a child starts at its parent's size. So this needs Linux.
    [peak] = re.findall(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text(encoding="utf-8"))
    return 1024 * int(peak)


@contextmanager
def opened(settings: dict[str, str]) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as folder, served(Path(folder, "served"), settings) as (rest, _):
        bench = Bench(open_engine(Settings.from_environment(Path(folder, "here"), settings)), rest)
        try:
            yield bench
        finally:
            bench.engine.close()


def seconds(action: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def medians(actions: Sequence[Callable[[int], object]], rounds: int, warm_up: int) -> list[float]:
    """In milliseconds. The actions take turns in short runs, so that the machine's moods fall on all alike."""
    times: list[list[float]] = [[] for _ in actions]
    for first in range(0, warm_up + rounds, 20):
        for action, taken in zip(actions, times, strict=True):
            taken += [seconds(action, number) for number in range(first, min(first + 20, warm_up + rounds))]
    return [1000 * statistics.median(taken[warm_up:]) for taken in times]


def figure(number: float | None) -> str:
    """To two or three significant digits."""
    return "" if number is None else f"{number:,.{2 if number < 1 else 1 if number < 20 else 0}f}"


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)
