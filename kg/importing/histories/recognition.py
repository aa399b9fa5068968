"""Tells a format from the first bytes of a few files. Every `kg import` runs this, so it loads no reader."""

import re
import zipfile
from contextlib import closing
from itertools import islice
from pathlib import Path

from .source import Source

# A quote inside a JSON string is escaped, so these match keys and never what somebody wrote.
_SIGNS = {
    "chatgpt": (rb'"mapping"\s*:\s*\{', rb'"(?:parent|children|current_node|create_time)"\s*:'),
    "claude": (rb'"chat_messages"\s*:\s*\[', rb'"uuid"\s*:'),
    "claude-code": (rb'"(?:parentUuid|leafUuid)"\s*:|"type":\s*"(?:file-history-snapshot|queue-operation)"',),
    "slack": (rb'"type"\s*:\s*"message"', rb'"ts"\s*:\s*"\d+\.\d+"'),
    "epimneme": (rb'"format_version"\s*:\s*\d', rb'"tables"\s*:\s*\{', rb'"memories"\s*:|"projects"\s*:'),
    "encephalon": (rb"\A\s*\{", rb'"createdAt"\s*:', rb'"payload"\s*:', rb'"subject"\s*:', rb'"kind"\s*:'),
}
_SQLITE = b"SQLite format 3\0"
_SLACK_LIST = r"(?:channels|groups|dms|mpims)\.json"
_SAMPLE = 200
CONVERSATIONS = r"conversations[^/]*\.json"
DATABASE = r"[^/]*\.(?:db|sqlite3?)"


def recognise(path: Path) -> str | None:
    """None is for the reader of tables."""
    if not (path.is_file() or path.is_dir()):
        return None
    try:
        with closing(Source(path)) as source:
            return _of_file(source) if source.is_file else _of_tree(source)
    except (zipfile.BadZipFile, RuntimeError):
        return None


def format_of(source: Source, name: str) -> str | None:
    head = source.head(name)
    if head.startswith(_SQLITE):
        return "erinys" if b"superseded_by" in source.head(name, 1_000_000) else None
    if not head.lstrip().startswith((b"[", b"{")):
        return None
    return next((each for each, signs in _SIGNS.items() if all(re.search(sign, head) for sign in signs)), None)


def is_slack_list(path: Path) -> bool:
    return bool(re.fullmatch(rf"{_SLACK_LIST}|users\.json", path.name))


def _of_file(source: Source) -> str | None:
    path = source.path
    if path.suffix.lower() in (".md", ".markdown"):
        return "documents"
    if is_slack_list(path):
        with closing(Source(path.parent)) as folder:
            if _is_slack(folder):
                return "slack"
    return format_of(source, path.name)


def _is_slack(source: Source) -> bool:
    days = source.names(r"[^/]+/\d{4}-\d\d-\d\d\.json", 2)
    return any(source.names(_SLACK_LIST, 1)) and any(format_of(source, each) == "slack" for each in islice(days, 20))


def _of_tree(source: Source) -> str | None:
    for name in source.names(CONVERSATIONS, 1):
        if (found := format_of(source, name)) in ("chatgpt", "claude"):
            return found
    if _is_slack(source):
        return "slack"
    # The folder ~/.claude holds much else, which is not to be taken for documents.
    if any(format_of(source, each) == "claude-code" for each in islice(source.names(r"projects/.*\.jsonl", 3), 5)):
        return "claude-code"
    # A repository may hold a stray transcript or database, so what decides is what most of the files are.
    names = list(islice(source.names(r"(?!_artifacts/|_staging/|.*(?:-wal|-shm|\.bak)$).*", 2), _SAMPLE))
    formats = [format_of(source, name) for name in names if re.search(r"\.(?:jsonl?|db|sqlite3?)$", name)]
    for found in ("claude-code", "encephalon", "epimneme", "erinys", "slack"):
        if 2 * formats.count(found) > len(names):
            return found
    return "documents" if source.is_folder else None
