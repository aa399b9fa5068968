"""Reads JSON Lines, or a JSON array, an object at a time."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kg.errors import Invalid
from kg.importing.table import Record, Table
from kg.names import fold_predicate

_MOST_KEYS = 10_000
# How a file starts that is not an object a line, and where its objects then are.
_DOCUMENTS = ((r"\s*\[", "item"), (r'\s*\{\s*"claims"\s*:\s*\[', "claims.item"), (r"\s*\{ *\n", ""))


def open_table(path: Path, encoding: str) -> Table:
    with path.open(encoding=encoding) as file:
        start = file.read(1000)
    prefix = next((prefix for pattern, prefix in _DOCUMENTS if re.match(pattern, start)), None)

    def records() -> Iterator[Record]:
        return _lines(path, encoding) if prefix is None else _items(path, prefix)

    keys: dict[str, None] = {}
    first_fault = None
    for record in records():
        first_fault = first_fault or (record.fault and Invalid(f"line {record.line}", record.fault))
        if len(keys) < _MOST_KEYS:
            keys |= dict.fromkeys(record.cells)
    if first_fault and not keys:
        raise first_fault
    return Table(list(keys), records, "", ".jsonl", typed=True)


def _lines(path: Path, encoding: str) -> Iterator[Record]:
    with path.open(encoding=encoding) as file:
        for number, line in enumerate(file, 1):
            if not (text := line.strip()) or text.startswith("```"):
                continue
            try:
                yield _record(number, text, json.loads(text))
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                advice = "put one object on each line, with no comments or trailing commas"
                yield Record(number, text, {}, f"is not JSON ({cause}); {advice}")


def _items(path: Path, prefix: str) -> Iterator[Record]:
    import ijson

    number = 0
    with path.open("rb") as file:
        file.seek(len(BOM_UTF8) if file.read(len(BOM_UTF8)) == BOM_UTF8 else 0)
        try:
            for number, item in enumerate(ijson.items(file, prefix, use_float=True, multiple_values=True), 1):
                yield _record(number, json.dumps(item, ensure_ascii=False), item)
        except (ijson.JSONError, ValueError, RecursionError) as error:
            cause = str(error).splitlines()[0]
            raise Invalid(path.name, f"is not JSON in UTF-8 after its first {number} items ({cause})") from None


def _record(number: int, text: str, item: Any) -> Record:
    if not isinstance(item, dict):
        return Record(number, text, {}, "is not a JSON object")
    json.dumps(item, allow_nan=False, ensure_ascii=False).encode()
    cells = {fold_predicate(key): cell for key, cell in item.items() if cell is not None}
    # Empty text is a value, but elsewhere it is how an export writes an empty cell.
    return Record(number, text, {key: cell for key, cell in cells.items() if cell != "" or key == "value"})
