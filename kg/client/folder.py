"""The data folder: who serves it, at which address, and with which admin key."""

import json
import os
import secrets
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from platformdirs import user_data_path


class Running(NamedTuple):
    url: str
    pid: int
    # Started by a command that needed it, and so free to be replaced by `kg serve`.
    on_demand: bool


class DataFolder:
    def __init__(self, given: str | Path | None) -> None:
        self.path = (
            Path(given or os.environ.get("KG_DATA") or user_data_path("erstwhile", False)).expanduser().absolute()
        )
        self.key_file = self.path / "admin.key"
        self.log_file = self.path / "server.log"
        self._address_file = self.path / "server.json"
        self._serving = FileLock(self.path / "server.lock", thread_local=False)
        self.starting = FileLock(self.path / "start.lock")

    def create(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True, mode=0o700)

    def admin_key(self) -> str:
        """`KG_ADMIN_KEY`, or else the folder's own, which is made on first use."""
        if given := os.environ.get("KG_ADMIN_KEY", "").strip():
            return given
        if not self.key_file.exists():
            with FileLock(self.path / "key.lock"):
                if not self.key_file.exists():
                    self._write(self.key_file, f"admin.{secrets.token_urlsafe(32)}\n")
        return self.key_file.read_text(encoding="utf-8").strip()

    def claim(self, wait: float) -> bool:
        """Become the folder's server, for as long as this process lives."""
        try:
            self._serving.acquire(timeout=wait)
        except Timeout:
            return False
        self.withdraw()
        return True

    def release(self) -> None:
        self._serving.release()

    def is_served(self) -> bool:
        """By the lock, which a killed server loses, so that a key never goes to whatever has taken its port."""
        if self.claim(wait=0):
            self.release()
            return False
        return True

    def announce(self, running: Running) -> None:
        self._write(self._address_file, json.dumps(running._asdict()))

    def withdraw(self) -> None:
        self._address_file.unlink(missing_ok=True)

    def running(self) -> Running | None:
        try:
            return Running(**json.loads(self._address_file.read_bytes())) if self.is_served() else None
        except FileNotFoundError:
            return None

    def _write(self, path: Path, text: str) -> None:
        """Whole or not at all, and readable by its owner alone."""
        unfinished = path.with_suffix(".new")
        with open(unfinished, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
