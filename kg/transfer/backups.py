"""Scheduled exports of every space into a folder, with rotation."""

import gzip
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from kg import instants
from kg.engine import ADMIN, Call, Engine
from kg.errors import Clash, NotFound
from kg.records import Head
from kg.schemas.audit import Backup, Backups
from kg.schemas.fields import Request
from kg.transfer.exporting import chunks

_TIME = "%Y%m%dT%H%M%S.%fZ"
_ENDING = ".jsonl.gz"


def _folder(engine: Engine, head: Head) -> Path:
    """With the space's birth, so that a new space of an old name does not rotate the old one's backups away."""
    return Path(engine.settings.backup_dir or "").expanduser() / f"{quote(head.name, safe='')}-{head.birth}"


def _listed(engine: Engine, head: Head) -> list[Backup]:
    found = []
    for path in (
        sorted(_folder(engine, head).glob(f"*Z-*{_ENDING}"), reverse=True) if engine.settings.backup_dir else ()
    ):
        time, _, seq = path.name.removesuffix(_ENDING).partition("-")
        # A file that somebody has renamed is theirs.
        with suppress(ValueError, FileNotFoundError):
            made_at = datetime.strptime(time, _TIME).replace(tzinfo=UTC)
            found.append(
                Backup(file=f"{path.parent.name}/{path.name}", made_at=made_at, seq=int(seq), bytes=path.stat().st_size)
            )
    return found


def _back_up(call: Call, head: Head, only_if_due: bool) -> None:
    engine, folder = call.engine, _folder(call.engine, head)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(folder / "lock"):
        now = instants.to_datetime(engine.clock())
        for last in _listed(engine, head)[:only_if_due]:
            if last.seq >= head.seq or (now - last.made_at).total_seconds() < 3600 * float(
                engine.settings.backup_hours
            ):
                return
        unfinished = folder / "unfinished"
        try:
            with unfinished.open("wb") as file:
                with gzip.GzipFile("", "wb", 3, file) as packed:
                    packed.writelines(chunks(call, head))
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(folder / f"{now:{_TIME}}-{head.seq}{_ENDING}")
        finally:
            unfinished.unlink(missing_ok=True)
        for old in _listed(engine, head)[max(1, int(engine.settings.backup_keep)) :]:
            (folder.parent / old.file).unlink()


def make_due_backups(engine: Engine) -> None:
    for head in engine.heads() if engine.settings.backup_dir else ():
        if head.seq and not engine.pipeline.closing:
            with suppress(Clash, NotFound):
                _back_up(Call(engine, ADMIN, head.name), engine.head(head.name), only_if_due=True)


def find_backups(call: Call, request: Request) -> Backups:
    """List the space's backups, newest first."""
    settings = call.engine.settings
    every_hours = float(settings.backup_hours) if settings.backup_dir else None
    return Backups(items=_listed(call.engine, call.engine.head(call.space)), every_hours=every_hours)


def back_up(call: Call, request: Request) -> Backups:
    """Make a backup now."""
    if not call.engine.settings.backup_dir:
        raise Clash("the service has no folder for backups; set KG_BACKUP_DIR", code="no_backup_folder")
    _back_up(call, call.engine.head(call.space), only_if_due=False)
    return find_backups(call, request)
