"""A zip, a folder or one file, seen alike as named files."""

import codecs
import os
import re
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

_HEAD = 64_000
_NOT_CONTENT = re.compile(r"(?:^|/)(?:\.|__MACOSX(?:/|$))")


class Source:
    """Hidden files and symbolic links are not in it. `at` is the file or folder that was being read."""

    def __init__(self, path: Path) -> None:
        self.path, self.at = path, str(path)
        self._zip = zipfile.ZipFile(path) if path.is_file() and _is_zip(path) else None
        self._members: dict[str, zipfile.ZipInfo] = {}
        self.is_file = not self._zip and not path.is_dir()
        self.root = path.parent if self.is_file else path
        # Archives, and what they unpack to, often wrap their content in one folder.
        if self._zip:
            members = {_name_of(each): each for each in self._zip.infolist() if _is_content(each)}
            tops = {name.partition("/")[0] + "/" for name in members}
            top = tops.pop() if len(tops) == 1 else ""
            self._members = {name.removeprefix(top): each for name, each in members.items()}
        elif not self.is_file:
            inside = list(islice((each for each in path.iterdir() if not _NOT_CONTENT.search(each.name)), 2))
            if len(inside) == 1 and inside[0].is_dir() and not inside[0].is_symlink():
                self.root = inside[0]

    @property
    def is_folder(self) -> bool:
        return not self._zip and not self.is_file

    def names(self, pattern: str = ".*", depth: int = 20) -> Iterator[str]:
        """Paths of at most `depth` parts. A file that was named by itself fits any pattern."""
        if self.is_file:
            return iter([self.path.name])
        found = sorted(self._members) if self._zip else self._walk(self.root, "", depth)
        return (name for name in found if name.count("/") < depth and re.fullmatch(pattern, name))

    def _walk(self, folder: Path, prefix: str, depth: int) -> Iterator[str]:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in (each for each in entries if not _NOT_CONTENT.search(each.name)):
            if entry.is_file(follow_symlinks=False):
                yield prefix + entry.name
            elif depth > 1 and entry.is_dir(follow_symlinks=False) and os.access(entry, os.R_OK):
                yield from self._walk(Path(entry), f"{prefix}{entry.name}/", depth - 1)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        self.at = str(self.path if self.is_file else self.path / name)
        file: Any = self._zip.open(self._members[name]) if self._zip else (self.root / name).open("rb")
        with file:
            if file.peek(3).startswith(codecs.BOM_UTF8):
                file.read(3)
            yield file

    def head(self, name: str, size: int = _HEAD) -> bytes:
        with self.open(name) as file:
            return file.read(size)

    def values(self, name: str, prefix: str | None = None) -> Iterator[Any]:
        """The JSON values at a prefix, one at a time: by default an array's items, or the one object."""
        import ijson

        if prefix is None:
            prefix = "item" if self.head(name, 200).lstrip().startswith(b"[") else ""
        given = 0
        try:
            with self.open(name) as file:
                for value in ijson.items(file, prefix):
                    yield value
                    given += 1
        except UnicodeDecodeError:
            # The fast parser gives up at half an emoji, which a message that was cut short can hold.
            with self.open(name) as file:
                yield from islice(ijson.get_backend("python").items(file, prefix), given, None)

    def close(self) -> None:
        if self._zip:
            self._zip.close()


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _is_content(member: zipfile.ZipInfo) -> bool:
    return not (member.is_dir() or stat.S_ISLNK(member.external_attr >> 16) or _NOT_CONTENT.search(member.filename))


def _name_of(member: zipfile.ZipInfo) -> str:
    """Many programs write UTF-8 without setting the flag for it, and `zipfile` then reads code page 437."""
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename
