"""Reads one sheet of an Excel workbook, a row at a time."""

import csv
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile
from zlib import error as BadCompression

from openpyxl import Workbook, load_workbook

from kg.errors import Invalid
from kg.importing.table import MOST_TITLE_ROWS, HeaderScore, Record, Table, header_of, record_of
from kg.names import fold_name

# It warns of each style and extension that it would drop on saving, which we never do.
warnings.filterwarnings("ignore", module="openpyxl")


def open_table(path: Path, sheet: str | None, score: HeaderScore) -> Table:
    with _opened(path) as book:
        names = [each.title for each in book.worksheets]
        wanted = [name for name in names if sheet is None or fold_name(name) == fold_name(sheet)]
        if not wanted:
            raise Invalid("--sheet", f"{path.name} has no sheet {sheet!r}, only {', '.join(names)}")
        headers = {name: _header(book, name, score) for name in wanted}
    scores = {name: score(header) for name, (_, header) in headers.items()}
    name = max(wanted, key=scores.__getitem__)
    # A notes sheet may well have one cell that reads "Subject".
    if len(tables := [each for each in wanted if scores[each] >= max(1, min(2, scores[name]))]) > 1:
        raise Invalid(path.name, f"has a table on each of the sheets {', '.join(tables)}; choose one with --sheet")
    number, header = headers[name]

    def records() -> Iterator[Record]:
        with _opened(path) as book:
            for line, cells in islice(_rows(book, name), number, None):
                if record := record_of(line, _as_csv(cells), header, cells):
                    yield record

    return Table(header, records, _as_csv(header) + "\n", ".csv")


@contextmanager
def _opened(path: Path) -> Iterator[Workbook]:
    try:
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            yield book
    except (BadZipFile, BadCompression, ParseError, KeyError, ValueError) as error:
        raise Invalid(path.name, f"is empty, damaged, locked by a password or not an xlsx workbook ({error})") from None


def _header(book: Workbook, name: str, score: HeaderScore) -> tuple[int, list[str]]:
    top = [(number, header_of(cells)) for number, cells in islice(_rows(book, name), MOST_TITLE_ROWS)]
    return max(top, key=lambda each: (score(each[1]), len(each[1]) > 1), default=(0, []))


def _rows(book: Workbook, name: str) -> Iterator[tuple[int, list[Any]]]:
    sheet: Any = book[name]
    # Some programs write a size that is too small, and rows past it would be lost.
    sheet.reset_dimensions()
    return enumerate(([_plain(cell) for cell in row] for row in sheet.iter_rows(values_only=True)), 1)


def _plain(cell: Any) -> Any:
    """A sheet has one type for days and times, and one for all numbers."""
    if isinstance(cell, date | time):
        return (cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell).isoformat()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return str(cell) if isinstance(cell, timedelta) else cell


def _as_csv(cells: Sequence[Any]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().removesuffix("\r\n")
