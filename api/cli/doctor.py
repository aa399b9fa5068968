"""`kg doctor`: what is wrong with this set-up, and what to do about it."""

import os
import shutil
from argparse import Namespace
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from kg import __version__
from kg.client.folder import DataFolder
from kg.errors import KgError

from . import output
from .connection import Connection

Check = tuple[str, Literal["ok", "note", "FAULT"], str]
_LEAST_FREE_BYTES = 500e6
_EMBEDDINGS = {
    "unavailable": "the model could not be loaded, so recall goes by keywords; see KG_EMBEDDING_MODEL",
    "off": "off, so recall goes by keywords",
}


def _folder(folder: DataFolder) -> Iterator[Check]:
    folder.create()
    if not os.access(folder.path, os.W_OK):
        yield "data folder", "FAULT", f"{folder.path} cannot be written to"
    elif os.name == "posix" and folder.path.stat().st_mode & 0o077:
        yield "data folder", "note", f"others may enter {folder.path}; run chmod 700 on it"
    else:
        yield "data folder", "ok", str(folder.path)
    free = shutil.disk_usage(folder.path).free
    yield "disk", "ok" if free > _LEAST_FREE_BYTES else "FAULT", f"{free / 1e9:,.1f} GB free"


def _service(connection: Connection) -> Iterator[Check]:
    health = connection.call("GET", "/healthz")
    yield "server", "ok", f"{connection.address.url}, on the {health['store']} store"
    if health["version"] != __version__:
        yield "version", "note", f"the server is {health['version']} and the command {__version__}; restart the server"
    state: str = health["embeddings"]
    yield "embeddings", "note" if state in _EMBEDDINGS else "ok", _EMBEDDINGS.get(state, state)
    yield "language model", "ok", health["language_model"] or "none, and none is needed"
    spaces = {each["name"]: each for each in connection.listing("/v1/spaces", None)["items"]}
    yield "key", "ok", f"reaches {len(spaces):,} spaces"
    if (space := spaces.get(connection.space)) is None:
        yield "space", "note", f"there is no space {connection.space!r} yet; a first write makes it"
        return
    if space["recorded_at"] and datetime.fromisoformat(space["recorded_at"]) > datetime.now(UTC):
        yield "clock", "note", "the last change is later than this machine's clock; record times go on from it"
    for job in connection.call("GET", "/jobs", state="failed", limit=1)["items"]:
        yield "jobs", "FAULT", f"{job['error']}; see kg jobs --state failed"


def run(arguments: Namespace) -> int:
    checks: list[Check] = []
    try:
        checks += () if os.environ.get("KG_URL") else _folder(DataFolder(arguments.data))
        for check in _service(Connection(arguments)):
            checks.append(check)
    except (KgError, OSError) as error:
        checks.append(("key" if getattr(error, "status", 0) in (401, 403) else "server", "FAULT", str(error)))
    if arguments.json:
        output.as_json({"checks": [dict(zip(("check", "state", "detail"), each, strict=True)) for each in checks]})
    else:
        output.table(["check", "state", "detail"], checks)
    return int(any(state == "FAULT" for _, state, _ in checks))
