"""`kg serve`: takes the data folder, the port and the store."""

import logging
import os
import signal
import socket
import sys
import threading
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from importlib import import_module

from kg.client.folder import DataFolder
from kg.engine import Engine
from kg.errors import Invalid, Unavailable
from kg.settings import Settings

from ..rest.observing import JsonLines


def _start_log(level: str) -> None:
    if level.upper() not in logging.getLevelNamesMapping():
        raise Invalid("KG_LOG_LEVEL", "use info, warning or error")
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    # Other libraries' lower levels log addresses and queries, which may hold users' text.
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("kg").setLevel(level.upper())


def serve(arguments: Namespace) -> None:
    folder = DataFolder(arguments.data)
    folder.create()
    settings = Settings.from_environment(folder.path)
    settings = replace(settings, allowed_hosts=f"{settings.allowed_hosts} {arguments.host}")
    _start_log(settings.log_level)
    owns_folder = _take_over(folder, arguments.idle_exit is not None)
    if not owns_folder and not settings.neo4j_uri:
        running = folder.running()
        raise Unavailable(f"{folder.path} is served already" + (f", at {running.url}" if running else ""))
    # Uvicorn sends the signal that stopped it on to the handler that it found. Ours lets the store close first.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    listener = _bind(arguments.host, arguments.port)
    # A call to the store needs the interpreter several times, and would wait 5 ms for each while another thread has it.
    sys.setswitchinterval(0.00005)
    # Opening the store takes about as long as loading the rest of the code, and mostly happens outside Python.
    loading = threading.Thread(target=import_module, args=(".server", __package__))
    loading.start()
    with closing(Engine(settings.open_store())) as engine:
        loading.join()
        from .server import run

        run(engine, settings, arguments, listener, folder, owns_folder)


def _take_over(folder: DataFolder, on_demand: bool) -> bool:
    running = folder.running()
    if running and running.on_demand and not on_demand:
        os.kill(running.pid, signal.SIGTERM)
        return folder.claim(wait=60)
    # A command that is only asking whether the folder is served holds the lock for a moment.
    return folder.claim(wait=0 if running else 2)


def _bind(host: str, port: int) -> socket.socket:
    """Before the store opens, so that a port in use is reported at once."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Unavailable(
            f"cannot listen on {host}:{port} ({error}); choose another with --port, or PORT=N for make"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
