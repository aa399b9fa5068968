"""Reads CSV and its kin, a row at a time."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from kg.errors import Invalid
from kg.importing.table import MOST_TITLE_ROWS, HeaderScore, Record, Table, header_of, record_of

_LONGEST_CELL = 4_000_000


def open_table(path: Path, encoding: str, score: HeaderScore) -> Table:
    """The header is the line, and the separator the one, that name the most of what is looked for."""
    csv.field_size_limit(_LONGEST_CELL)
    with path.open(encoding=encoding, newline="") as file:
        top = [line[:_LONGEST_CELL] for line in islice(file, MOST_TITLE_ROWS)] or [""]
    candidates = [
        (number, separator, header_of(next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])))
        for number, line in enumerate(top, 1)
        for separator in ",\t;|"
    ]
    number, separator, header = max(candidates, key=lambda each: (score(each[2]), len(each[2]) > 1))

    def records() -> Iterator[Record]:
        with path.open(encoding=encoding, newline="") as file:
            yield from _records(islice(file, number, None), number, separator, header)

    return Table(header, records, top[number - 1].rstrip("\r\n") + "\n", path.suffix)


def _records(lines: Iterator[str], last_line: int, separator: str, header: list[str]) -> Iterator[Record]:
    read: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            read.append(line)
            yield line

    # In TSV a quote is usually just a character, as in: "Weird Al" Yankovic. Strict reading shows where it is.
    rows = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        read.clear()
        line, fault = last_line + 1, None
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            cells = read[0].rstrip("\r\n").split(separator)
            if len(read) > 1:
                raise Invalid(f"line {line}", f"opens a quote that does not close properly ({error})") from None
            if separator != "\t":
                fault = f"has a stray quote ({error}); inside a quoted cell, write it twice"
        last_line, text = last_line + len(read), "".join(read).rstrip("\r\n")
        if separator == "\t" and len(read) > 1 and all(each.count("\t") >= 2 for each in read):
            raise Invalid(f"line {line}", f"opens a quote that swallows the rows up to line {last_line}")
        if record := Record(line, text, {}, fault) if fault else record_of(line, text, header, cells):
            yield record
