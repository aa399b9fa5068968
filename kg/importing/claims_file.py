"""Reads claims from a table, a row at a time. Whether a claim is valid is the service's to say."""

import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from kg import instants
from kg.errors import Invalid
from kg.importing import columns, delimited, json_records
from kg.importing.date_cells import Dates
from kg.importing.table import Options, Record, RowFault, Table
from kg.importing.value_cells import is_number, read_value
from kg.names import fold_predicate, literal
from kg.secret_values import promise_of

_TIMES = ("valid_from", "valid_to", "recorded_at")
_NAMES = ("subject", "predicate", "object", "subject_key", "object_key")
_KEYWORDS = ("mode", "kind", "cardinality", "source_class")
_LISTS = ("tags", "sources", "supersedes")
_TOTALS = ("total", "totals", "grand total", "sum")
_PLACEHOLDERS = ("n/a", "nan", "inf", "infinity", "null", "-")
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")
_MOST_TWINS = 1000


class FileRow(NamedTuple):
    line: int
    text: str
    claim: dict[str, Any]
    fault: str | None = None
    recorded_at: str | None = None
    # What lineage shows of it, if not its text.
    quote: str | None = None


def is_declaration(claim: dict[str, Any]) -> bool:
    return claim.keys() == {"predicate", "cardinality"}


class ClaimsFile:
    """What leaves the whole file in doubt raises `Invalid`; what is wrong with one row is that row's `fault`."""

    def __init__(self, path: Path, options: Options) -> None:
        self._path, self._options, self._dates = path, options, Dates(options)
        # Names with a final point or curly punctuation, by their plain spelling.
        self._twins: dict[str, str] = {}
        with self._decoding():
            self.table = _open(path, options)
        if not self.table.columns:
            raise Invalid(path.name, "holds no rows")
        self.sources, unread = columns.resolve(path.name, self.table.columns, options)
        self._withheld = {*map(fold_predicate, options.ignore), *filter(promise_of, unread)}
        # By topic, so that each is said once.
        self.notes = {"unread": f"These columns are not read: {', '.join(unread[:40])}."} if unread else {}

    def rows(self) -> Iterator[FileRow]:
        with self._decoding():
            self._survey()
            for record in self.table.records():
                try:
                    claim = self._claim(record)
                except RowFault as fault:
                    yield FileRow(record.line, record.text, {}, str(fault))
                else:
                    yield FileRow(
                        record.line, record.text, claim, None, claim.pop("recorded_at", None), self._quote(record)
                    )

    def _quote(self, record: Record) -> str | None:
        if self._withheld.isdisjoint(record.cells):
            return None
        kept = {column: cell for column, cell in record.cells.items() if column not in self._withheld}
        return json.dumps(kept, ensure_ascii=False)

    def _survey(self) -> None:
        """A first pass, for what a cell's reading depends on elsewhere in the file."""
        wanted = [(field, source) for field, source in self.sources.items() if field in (*_TIMES, "subject", "object")]
        for record in self.table.records():
            for field, source in wanted:
                with suppress(RowFault):
                    cell = source.read(record.cells) or ""
                    if field in _TIMES:
                        self._dates.survey(field, record.line, cell)
                    elif isinstance(cell, str) and len(self._twins) < _MOST_TWINS:
                        plain = cell.translate(_TYPOGRAPHY).removesuffix(".")
                        if plain != cell:
                            self._twins.setdefault(plain, f"{cell!r} on line {record.line}")

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            advice = 'save it as UTF-8 (in Excel, "CSV UTF-8"), or pass its encoding, as in --encoding cp1252'
            raise Invalid(self._path.name, f"is not {self._options.encoding or 'UTF-8'} text; {advice}") from None

    def _claim(self, record: Record) -> dict[str, Any]:
        if record.fault:
            raise RowFault(record.fault)
        cells = ((field, source.read(record.cells)) for field, source in self.sources.items())
        read = ((field, self._field(field, record.line, cell)) for field, cell in cells if cell is not None)
        claim = {field: value for field, value in read if value is not None}
        if "recorded_at" in self.sources and "recorded_at" not in claim:
            raise RowFault("recorded_at: is empty")
        if "subject" in claim and "valid_from" not in claim:
            self._check_undated(record.line, claim)
        for end in ("subject", "object"):
            if key := claim.pop(f"{end}_key", None):
                claim[end] = {"key": key} | ({"name": claim[end]} if end in claim else {})
        if self._options.end_inclusive and "valid_to" in claim:
            _include_end(claim)
        return claim

    def _field(self, field: str, line: int, cell: Any) -> Any:
        if field in _TIMES:
            return self._dates.read(field, line, cell)
        if field == "value":
            return self._value(line, cell)
        if not isinstance(cell, str):
            is_text = field in _NAMES or (field in ("text", *_LISTS) and not self.table.typed)
            return self._field(field, line, str(cell)) if is_text and type(cell) in (int, float) else cell
        if twin := field in ("subject", "object") and self._twins.get(cell):
            advice = "differ only in punctuation, and are two entities"
            self.notes.setdefault("twins", f"Names such as {twin} and {cell!r} on line {line} {advice}.")
        if field in _NAMES:
            return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip() or None
        if field in _LISTS and not self.table.typed:
            return [part.strip() for part in cell.replace(";", ",").split(",") if part.strip()]
        if field in ("metadata", "pinned"):
            return literal(cell)
        return cell.strip().lower() if field in _KEYWORDS else cell

    def _value(self, line: int, cell: Any) -> Any:
        if not isinstance(cell, str):
            return str(cell) if self._options.text_values and type(cell) in (int, float) else cell
        as_it_is = self.table.typed and self.sources["value"].columns and not self._options.decimal
        value = cell if as_it_is else read_value(line, unicodedata.normalize("NFC", cell), self._options)
        if isinstance(value, str) and not self._options.text_values and is_number(value):
            advice = "" if self._options.decimal else "; --decimal point reads them as numbers"
            self.notes.setdefault("numbers", f"Values such as {value!r} on line {line} stay text{advice}.")
        elif isinstance(value, str) and value.lower() in _PLACEHOLDERS and not self._options.text_values:
            self.notes.setdefault("placeholders", f"Values such as {value!r} on line {line} are loaded as text.")
        return value

    def _check_undated(self, line: int, claim: dict[str, Any]) -> None:
        if str(claim["subject"]).lower() in _TOTALS and not (
            "predicate" in claim and self.sources["predicate"].columns
        ):
            raise RowFault("is a row of totals")
        if claim.get("mode") == "end" or "recorded_at" in claim:
            return
        if "valid_from" in self._options.mapping:
            raise RowFault(f"valid_from: {self.sources['valid_from']} is empty")
        if not claim.keys() & {"valid_to", "sources"}:
            self.notes.setdefault("undated", f"Rows with no start, such as line {line}, hold from the time of import.")


def _open(path: Path, options: Options) -> Table:
    suffix, encoding = path.suffix.lower(), options.encoding or "utf-8-sig"
    score = partial(columns.header_score, options)
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise Invalid(path.name, "is a kind of workbook that cannot be read; save it as .xlsx or CSV UTF-8")
    if suffix in (".xlsx", ".xlsm"):
        from kg.importing import workbook

        return workbook.open_table(path, options.sheet, score)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return json_records.open_table(path, encoding)
    return delimited.open_table(path, encoding, score)


def _include_end(claim: dict[str, Any]) -> None:
    """The period runs to the end of its last year, month or day. A time of day has no length to add."""
    end = claim["valid_to"]
    try:
        if not (label := instants.parse(end, "UTC", "valid_to").label):
            return
        if "9999-12-31".startswith(label):
            del claim["valid_to"]
        elif following := instants.period(label, label, "UTC")[1]:
            # Equal bounds would be read as a whole unit, where the row ends before it starts.
            start = claim.get("valid_from")
            if start and instants.parse(start, "UTC", "valid_from")[:1] == following[:1] and "T" not in start:
                raise RowFault(f"valid_to: {end} is before valid_from, {start}")
            claim["valid_to"] = following.label
    except Invalid as error:
        raise RowFault(error.detail) from None
