"""What every reader of tables gives, and the options that say how to read one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kg.names import fold_predicate

MOST_TITLE_ROWS = 30
# How much a row of cells looks like the header; 0 if not at all.
HeaderScore = Callable[[Sequence[str]], int]


@dataclass(frozen=True)
class Options:
    """`mapping` takes a claim's field to a column's name, a template or a constant."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    date_order: str | None = None
    years_from: int | None = None
    serial_dates: int | None = None
    end_inclusive: bool = False
    decimal: str | None = None
    text_values: bool = False


class Record(NamedTuple):
    """`cells` has those that are not empty, by their column's folded name."""

    line: int
    text: str
    cells: dict[str, Any]
    fault: str | None = None


class Table(NamedTuple):
    columns: list[str]
    records: Callable[[], Iterator[Record]]
    # What a file of the records' texts starts with and is called, to be read like this one.
    heading: str
    suffix: str
    # In JSON, text is text; in a cell it may stand for a number.
    typed: bool = False


class RowFault(Exception):
    """One row cannot be read; the others may."""


def record_of(line: int, text: str, header: Sequence[str], cells: Sequence[Any]) -> Record | None:
    """None for a row that is empty, repeats the header, or closes a Markdown fence."""
    cells = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
    filled = {position: cell for position, cell in enumerate(cells) if cell not in ("", None)}
    if not filled or text.strip() == "```" or cells[: len(header)] == header:
        return None
    if (last := max(filled)) >= len(header):
        return Record(line, text, {}, f"has {str(cells[last])[:40]!r} under no column; quote a cell with a separator")
    return Record(line, text, {fold_predicate(header[position]): cell for position, cell in filled.items()})


def header_of(cells: Sequence[Any]) -> list[str]:
    names = ["" if cell is None else str(cell).strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names
