"""Serves an open store over HTTP until it is told to stop."""

import gc
import os
import shlex
import socket
import sys
import time
from argparse import Namespace

import uvicorn

from kg import __version__, demo
from kg.client.folder import DataFolder, Running
from kg.engine import ADMIN, Engine
from kg.pipeline.worker import Pipeline
from kg.settings import Settings
from kg.wiring import start_services

from ..rest.app import create_app
from ..rest.gate import Gate
from .connection import console_link

_LONGEST_STOP = 30


class _Server(uvicorn.Server):
    """Can stop by itself when nobody has called for a while."""

    def __init__(self, config: uvicorn.Config, idle_seconds: float | None, pipeline: Pipeline) -> None:
        super().__init__(config)
        self._idle_seconds, self._pipeline = idle_seconds, pipeline
        self._requests, self._busy_at = 0, time.monotonic()

    async def on_tick(self, counter: int) -> bool:
        if self._pipeline.busy or self.server_state.tasks or self.server_state.total_requests != self._requests:
            self._requests, self._busy_at = self.server_state.total_requests, time.monotonic()
        idle = self._idle_seconds is not None and time.monotonic() - self._busy_at > self._idle_seconds
        return await super().on_tick(counter) or idle

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._pipeline.stop()
        await super().shutdown(sockets)


def run(
    engine: Engine,
    settings: Settings,
    arguments: Namespace,
    listener: socket.socket,
    folder: DataFolder,
    owns_folder: bool,
) -> None:
    start_services(engine, settings)
    try:
        if arguments.demo:
            demo.create(engine)
        gate = Gate(engine, folder.admin_key())
        app = create_app(engine, gate)
        config = uvicorn.Config(
            app,
            log_config=None,
            timeout_graceful_shutdown=_LONGEST_STOP,
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
        )
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        listener.listen(config.backlog)
        if owns_folder:
            folder.announce(Running(url, os.getpid(), arguments.idle_exit is not None))
        # What a server started on demand prints goes to a file.
        link = console_link(url, None if arguments.idle_exit else gate.new_code(ADMIN))
        print(_welcome(arguments, folder, url, link, engine.store.name, owns_folder), flush=True)
        # What is loaded by now stays, so the collector need never look at it again.
        gc.freeze()
        # Above what a large request and its reply hold, which are freed without the collector.
        gc.set_threshold(50_000)
        _Server(config, arguments.idle_exit, engine.pipeline).run([listener])
    finally:
        if owns_folder:
            folder.withdraw()


def _welcome(arguments: Namespace, folder: DataFolder, url: str, link: str, store: str, owns_folder: bool) -> str:
    key = "$KG_ADMIN_KEY" if os.environ.get("KG_ADMIN_KEY") else f"$(cat {shlex.quote(str(folder.key_file))})"
    lines = [
        f"Erstwhile {__version__} is serving {url} on the {store} store.",
        f"  Console    {link}",
        "             (signs in once, within 15 minutes; `kg console` gives another link)",
        f"  API page   {url}/docs",
        f"  Data       {folder.path}",
        f'  Admin key  curl -H "Authorization: Bearer {key}" {url}/v1/spaces',
    ]
    if arguments.demo:
        command = shlex.quote(sys.argv[0])
        if not owns_folder:
            command = f'KG_URL={url} KG_KEY="{key}" {command}'
        where = f" --data {shlex.quote(arguments.data)}" if arguments.data and owns_folder else ""
        lines += ["", "Try these in another terminal; the command finds the server and its key by itself."]
        for question, words in demo.QUESTIONS:
            lines += [f"  # {question}", f"  {command} {words} --space {demo.SPACE}{where}"]
    return "\n".join(lines)
