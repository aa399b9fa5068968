"""Reads claims from CSV, TSV or JSON Lines, a row at a time. Whether a claim is valid is the service's to say."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kg.errors import Invalid
from kg.names import fold_predicate, literal

COLUMNS = (
    "subject",
    "predicate",
    "object",
    "value",
    "valid_from",
    "valid_to",
    "mode",
    "text",
    "kind",
    "tags",
    "confidence",
    "importance",
    "cardinality",
    "sources",
    "metadata",
)
_KEYWORDS = ("mode", "kind", "cardinality")
_LISTS = ("tags", "sources")
_MOST_TITLE_LINES = 20
_LONGEST_CELL = 4_000_000


class FileRow(NamedTuple):
    line: int
    text: str
    claim: dict[str, Any]
    fault: str | None = None


def read_claims(path: Path) -> Iterator[FileRow]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise Invalid(path.name, "is a workbook; save it as CSV UTF-8")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from (
                _json_lines(file) if path.suffix.lower() in (".jsonl", ".ndjson", ".json") else _table(path, file)
            )
    except UnicodeDecodeError:
        raise Invalid(path.name, 'is not UTF-8 text; save it as UTF-8 (in Excel, "CSV UTF-8")') from None


def _json_lines(lines: Iterator[str]) -> Iterator[FileRow]:
    for number, line in enumerate(lines, 1):
        if not (text := line.strip()):
            continue
        try:
            claim = json.loads(text)
            json.dumps(claim, allow_nan=False, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            yield FileRow(
                number, text, {}, f"is not JSON ({getattr(error, 'msg', error)}); put one object on each line"
            )
            continue
        is_object = isinstance(claim, dict)
        yield FileRow(
            number, text, claim if is_object else {}, None if is_object else "put one JSON object on each line"
        )


def _header(path: Path, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The header's line, the separator that makes it one, and the columns. A title may stand above it."""
    for number, line in zip(range(1, _MOST_TITLE_LINES + 1), lines, strict=False):
        for separator in ",\t;|":
            columns = [
                fold_predicate(cell)
                for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            ]
            if "subject" in columns and "predicate" in columns:
                if unknown := [column for column in columns if column and column not in COLUMNS]:
                    raise Invalid(f"line {number}", f"has the unknown column {unknown[0]!r}; use {', '.join(COLUMNS)}")
                if repeated := [column for column in columns if column and columns.count(column) > 1]:
                    raise Invalid(f"line {number}", f"has the column {repeated[0]!r} twice")
                return number, separator, columns
    raise Invalid(
        path.name, "has no header row that names subject, predicate, and object or value (JSON Lines ends in .jsonl)"
    )


def _table(path: Path, lines: Iterator[str]) -> Iterator[FileRow]:
    csv.field_size_limit(_LONGEST_CELL)
    last_line, separator, columns = _header(path, lines)
    read: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            read.append(line)
            yield line

    # In TSV a quote is usually just a character, as in: "Weird Al" Yankovic. Strict reading shows where it is.
    rows = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        read.clear()
        fault = None
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            cells = read[0].rstrip("\r\n").split(separator)
            if len(read) > 1:
                raise Invalid(
                    f"line {last_line + 1}", f"opens a quote that does not close properly ({error})"
                ) from None
            if separator != "\t":
                fault = f"has a stray quote ({error}); inside a quoted cell, write it twice"
        if separator == "\t" and len(read) > 1 and all(each.count("\t") >= 2 for each in read):
            raise Invalid(
                f"line {last_line + 1}", f"opens a quote that swallows the rows up to line {last_line + len(read)}"
            )
        line, last_line, text = last_line + 1, last_line + len(read), "".join(read).rstrip("\r\n")
        cells = [cell.strip() for cell in cells]
        if any(cells) and not ("subject" in text.lower() and list(map(fold_predicate, cells)) == columns):
            yield FileRow(line, text, {}, fault) if fault else _row(line, text, columns, cells)


def _row(line: int, text: str, columns: list[str], cells: list[str]) -> FileRow:
    claim: dict[str, Any] = {}
    for position, cell in enumerate(cells):
        column = columns[position] if position < len(columns) else ""
        if not cell:
            continue
        if not column:
            return FileRow(line, text, {}, f"has {cell[:40]!r} under no column; quote a cell that holds the separator")
        if column in _LISTS:
            claim[column] = [part.strip() for part in cell.replace(";", ",").split(",") if part.strip()]
        elif column in ("value", "metadata"):
            claim[column] = literal(cell)
        else:
            claim[column] = cell.lower() if column in _KEYWORDS else cell
    return FileRow(line, text, claim)
