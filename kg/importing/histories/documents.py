"""A folder of Markdown, text and code, without what git would ignore."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from kg.errors import Invalid

from .items import Item, Options, digest, event, moment, stated
from .source import Source
from .text_files import text_of

_Rules = list[tuple[Path, GitIgnoreSpec]]
_GENERATED = re.compile(
    r"node_modules|bower_components|jspm_packages|site-packages|__pypackages__|__pycache__"
    r"|.*(?:\.egg-info|\.lock|-lock\.json|-lock\.yaml|\.min\.js|\.min\.css|\.map|\.svg)"
)
# A folder called `env`, `target` or `vendor` may be anybody's own, so these are known by what their tools put in them.
_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_VENDOR_MARKERS = ("modules.txt", "autoload.php")
_FRONT_MATTER = re.compile(r"---\r?\n(.*?)\r?\n---", re.DOTALL)
_DATE = re.compile(r"""^(?:date|created):\s*["']?(\d{4}-\d\d-\d\d[^"'\r\n]*)""", re.MULTILINE)


def read(source: Source, options: Options) -> Iterator[Item]:
    if not (source.is_file or source.is_folder):
        raise Invalid(str(source.path), "is an archive; unpack it, and import the folder")
    path = source.path.resolve()
    base = path.parent if source.is_file else path
    for file in [path] if source.is_file else _walk(path, _rules_above(path), options):
        name = file.relative_to(base).as_posix()
        try:
            with file.open("rb") as opened:
                text = text_of(name, opened, options)
        except PermissionError:
            options.left_out["files and folders that cannot be read"] += 1
            continue
        if text:
            written = _written(text)
            at = written or moment(file.stat().st_mtime)
            metadata = stated(path=name, folder=base.name, inferred=None if written else ["occurred_at"])
            # The author is searched and shown with the text, which need not name its own file.
            fields = {"author": name[-500:], "source_class": "import", "metadata": metadata}
            yield event(f"{name}/{digest(text)}", text, "document", at, False, **fields)


def _written(text: str) -> datetime | None:
    if (front := _FRONT_MATTER.match(text)) and (date := _DATE.search(front[1])):
        with suppress(ValueError):
            return moment(date[1].strip())
    return None


def _rules(folder: Path, name: str = ".gitignore") -> _Rules:
    file = folder / name
    if not file.is_file():
        return []
    patterns: list[Any] = []
    for line in file.read_text("utf-8-sig", "replace").splitlines():
        # Git passes over a pattern that is malformed.
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return [(folder, GitIgnoreSpec(patterns))]


def _rules_above(folder: Path) -> _Rules:
    """Those of the repository that the folder is in, outermost first."""
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    above = [each for each in reversed(folder.parents) if each.is_relative_to(root)]
    return _rules(root, ".git/info/exclude") + [rule for each in above for rule in _rules(each)]


def _is_ignored(path: Path, rules: _Rules) -> bool:
    slash = "/" if path.is_dir() else ""
    verdicts = (spec.check_file(path.relative_to(folder).as_posix() + slash).include for folder, spec in rules[::-1])
    return next((each for each in verdicts if each is not None), False)


def _is_generated(path: Path) -> bool:
    markers = _MARKERS + _VENDOR_MARKERS * (path.name == "vendor")
    if _GENERATED.fullmatch(path.name):
        return True
    try:
        return path.is_dir() and any((path / each).exists() for each in markers)
    except PermissionError:
        return False  # It is counted when it is entered.


def _walk(folder: Path, rules: _Rules, options: Options) -> Iterator[Path]:
    try:
        rules, inside = rules + _rules(folder), sorted(folder.iterdir())
    except PermissionError:
        options.left_out["files and folders that cannot be read"] += 1
        return
    for path in inside:
        if path.is_symlink():
            options.left_out["symbolic links"] += 1
        elif path.name.startswith(".") or _is_generated(path) or _is_ignored(path, rules):
            options.left_out["hidden, ignored or generated files and folders"] += 1
        elif path.is_dir():
            yield from _walk(path, rules, options)
        elif path.is_file():
            yield path
