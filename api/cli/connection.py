"""How a command reaches its server: by `KG_URL`, or by the data folder, starting one if need be."""

import json
import os
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import httpx
import orjson

from kg.errors import Invalid, KgError, Unauthenticated, Unavailable

from .folder import DataFolder

Json = dict[str, Any]
_IDLE_SECONDS = 600
_LONGEST_START = 120
_PAGE = 1000


def segment(text: str) -> str:
    """Text as one part of a path. Dots are escaped too, or `..` would be a step up."""
    return quote(text, safe="").replace(".", "%2E")


def console_link(url: str, code: str | None) -> str:
    """The code is in the fragment, which a browser sends to no server or log."""
    return f"{url.rstrip('/')}/console/" + (f"#code={code}" if code else "")


class Connection:
    def __init__(self, arguments: Namespace) -> None:
        url, key = os.environ.get("KG_URL"), os.environ.get("KG_KEY", "").strip()
        if not url:
            folder = DataFolder(arguments.data)
            url = _local_server(folder)
            key = key or folder.admin_key()
        elif not key:
            raise Unauthenticated("KG_URL is set, so set KG_KEY too")
        self.url = url
        self.space: str = arguments.space or os.environ.get("KG_SPACE") or "default"
        self.base = f"/v1/spaces/{segment(self.space)}"
        try:
            remote = httpx.URL(url).host not in ("127.0.0.1", "localhost", "::1")
        except httpx.InvalidURL as error:
            raise Invalid("KG_URL", str(error)) from None
        self._client = httpx.Client(
            base_url=url,
            headers={b"Authorization": f"Bearer {key}".encode()},
            timeout=httpx.Timeout(600, connect=10),
            # A proxy must not be sent the key of a server on this machine, and plain HTTP needs no certificates loaded.
            trust_env=remote,
            verify=remote or url.startswith("https"),
        )

    def call(self, method: str, path: str, body: Json | None = None, **query: Any) -> Json:
        """`path` is within the space, unless it starts with /v1 or /console."""
        return self._json(self.send(method, path, body, **query))

    def _json(self, reply: httpx.Response) -> Json:
        try:
            answer: Json = orjson.loads(reply.content)
        except orjson.JSONDecodeError:
            raise Unavailable(f"{self.url} does not answer as Erstwhile does", code="unreachable") from None
        return answer

    def send(self, method: str, path: str, body: Json | None = None, **query: Any) -> httpx.Response:
        try:
            reply = self._client.request(
                method,
                path if path.startswith(("/v1", "/console")) else self.base + path,
                params={name: value for name, value in query.items() if value is not None},
                content=None if body is None else json.dumps(body),
                headers={"Content-Type": "application/json"},
            )
        except httpx.TransportError as error:
            raise Unavailable(f"cannot reach {self._client.base_url}: {error}", code="unreachable") from None
        if reply.is_success:
            return reply
        answer = self._json(reply)
        detail = answer.get("detail", reply.reason_phrase)
        if answer.get("code") == "space_not_found":
            detail = f"there is no space {self.space!r}; `kg spaces` lists them, and --space chooses one"
        problem = KgError(str(detail), code=answer.get("code"), problem=answer)
        problem.status = reply.status_code
        raise problem

    def pages(self, path: str, most: int | None, **query: Any) -> Iterator[Json]:
        """A list's pages, until `most` items have come."""
        cursor = None
        while most is None or most > 0:
            page = self.call("GET", path, cursor=cursor, limit=min(most or _PAGE, _PAGE), **query)
            yield page
            if (cursor := page["next"]) is None:
                return
            most = most and most - len(page["items"])

    def listing(self, path: str, most: int | None, **query: Any) -> Json:
        """A list's pages, joined into one."""
        pages = list(self.pages(path, most, **query))
        return pages[-1] | {"items": [item for page in pages for item in page["items"]]}

    def ensure_space(self) -> None:
        self.call("PUT", "", {})


def _local_server(folder: DataFolder) -> str:
    folder.create()
    if running := folder.running():
        return running.url
    with folder.starting:
        started = None
        deadline = time.monotonic() + _LONGEST_START
        while not (running := folder.running()):
            # One that holds the folder with no address is about to be ready, or to be gone.
            if started is None and not folder.is_served():
                started = _start(folder)
            if (started and started.poll() is not None and not folder.is_served()) or time.monotonic() > deadline:
                last_words = folder.log_file.read_text(encoding="utf-8").splitlines()[-1:] if started else []
                raise Unavailable(f"no server could be started for {folder.path}. {''.join(last_words)}")
            time.sleep(0.03)
        return running.url


def _start(folder: DataFolder) -> subprocess.Popen[bytes]:
    # -P keeps the working folder's modules from standing in for ours.
    command = [sys.executable, "-P", "-m", __package__ + ".main", "serve", "--data", str(folder.path), "--port", "0"]
    with folder.log_file.open("wb") as log:
        return subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--idle-exit", str(_IDLE_SECONDS)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
