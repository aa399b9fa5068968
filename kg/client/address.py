"""Where the server is: at a URL, or else the data folder's own, which is started if need be."""

import os
import subprocess
import sys
import time
from pathlib import Path

import httpx

from kg.client.folder import DataFolder
from kg.errors import Invalid, Unauthenticated, Unavailable

_IDLE_SECONDS = 600
_LONGEST_START = 120
_TRUSTED_SECONDS = 1.0


def default_space(given: str | None) -> str:
    return given or os.environ.get("KG_SPACE") or "default"


class Address:
    def __init__(self, url: str | None = None, key: str | None = None, data: str | Path | None = None) -> None:
        self.url = (url or os.environ.get("KG_URL") or "").rstrip("/")
        self.key = (key or os.environ.get("KG_KEY", "")).strip()
        self._folder, self._found_at = None if self.url else DataFolder(data), -_TRUSTED_SECONDS
        if self.url and not self.key:
            raise Unauthenticated("a server's URL is given, so give a key too: set KG_KEY")
        try:
            self.remote = httpx.URL(self.url).host not in ("127.0.0.1", "localhost", "::1", "")
        except httpx.InvalidURL as error:
            raise Invalid("KG_URL", str(error)) from None

    @property
    def stale(self) -> bool:
        """The folder's server may stop or move, and the key must not go to whatever then takes its port."""
        return self._folder is not None and time.monotonic() - self._found_at >= _TRUSTED_SECONDS

    def find(self) -> None:
        if self._folder:
            self.url = _local_server(self._folder)
            self.key, self._found_at = self.key or self._folder.admin_key(), time.monotonic()

    def doubt(self) -> None:
        self._found_at = -_TRUSTED_SECONDS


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
    command = [sys.executable, "-P", "-m", "kg_api.cli.main", "serve", "--data", str(folder.path), "--port", "0"]
    with folder.log_file.open("wb") as log:
        return subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--idle-exit", str(_IDLE_SECONDS)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
