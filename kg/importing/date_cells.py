"""Dates as tables spell them, turned into the forms that the service takes. Nothing ambiguous is guessed."""

import re
import unicodedata
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from kg.dates import MONTHS
from kg.errors import Invalid
from kg.importing.table import Options

_MONTHS = {name[:size]: number for number, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}
_OPEN_ENDS = frozenset("present current now ongoing open null none infinity".split())
_ISO = re.compile(r"\d{4}(-\d\d(-\d\d(T\d\d:\d\d[\d:.Z+-]*)?)?)?", re.ASCII)
_CLOCK = re.compile(
    r"(.+?)(?:t|,? (?:at )?)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:([ap])\.?m\.?)?( ?(?:z|utc|gmt|[+-][\d:]+))?"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_PARTS = re.compile(r"(\d{1,4}|[a-z]+)(?:st|nd|rd|th)?[-/., ]+(?:(\d\d?|[a-z]+)(?:st|nd|rd|th)?[-/., ]+)?(\d{1,4})\.?")
# A column of years with a gap in it is saved as 2021.0 by programs such as pandas.
_DIGITS = re.compile(r"(\d{4})(?:(\d\d)(\d\d))?(?:\.0)?")
_SERIAL = re.compile(r"\d{1,5}(\.\d+)?")
_EPOCHS = {1900: date(1899, 12, 30), 1904: date(1904, 1, 1)}


def _split(cell: Any) -> tuple[str, str]:
    """The date as it is spelt, and the time of day in ISO form."""
    text = " ".join(unicodedata.normalize("NFKC", str(cell)).lower().replace("–", "-").split())
    text = _WEEKDAY.sub("", text)
    if not (clock := _CLOCK.fullmatch(text)):
        return text, ""
    hour = int(clock[2])
    if clock[4] and hour <= 12:
        hour = hour % 12 + 12 * (clock[4] == "p")
    return clock[1], f"T{hour:02}{clock[3]}{(clock[5] or '').strip().replace('gmt', 'z').upper()}"


class Dates:
    """Show it every cell with `survey`; then `read` takes day and month in the order that the whole column shows."""

    def __init__(self, options: Options) -> None:
        self._options = options
        # For each field, a cell that can only be read in that order.
        self._proofs: dict[str, dict[str, str]] = defaultdict(dict)

    def survey(self, field: str, line: int, cell: Any) -> None:
        if _ISO.fullmatch(str(cell)) or not (parts := _PARTS.fullmatch(_split(cell)[0])):
            return
        if parts[1].isdecimal() and (parts[2] or "").isdecimal() and len(parts[1]) <= 2:
            first, second = int(parts[1]), int(parts[2])
            if min(first, second) <= 12 < max(first, second) <= 31:
                self._proofs[field].setdefault("dmy" if first > 12 else "mdy", f"{cell!r} on line {line}")

    def read(self, field: str, line: int, cell: Any) -> str | None:
        """A cell that is no date comes back as it is, for the service to refuse."""
        if not self._options.serial_dates and _ISO.fullmatch(str(cell)):
            return str(cell)
        day, clock = _split(cell)
        if not day or (field == "valid_to" and day in _OPEN_ENDS):
            return None
        try:
            spelt = self._day(field, day)
        except _Ambiguous as doubt:
            raise Invalid(f"line {line}", f"{field}: {cell!r} {doubt}") from None
        return spelt + clock if spelt else str(cell)

    def _day(self, field: str, text: str) -> str | None:
        if _SERIAL.fullmatch(text) and (self._options.serial_dates or float(text) > 9999):
            return self._serial(float(text))
        if digits := _DIGITS.fullmatch(text):
            return "-".join(filter(None, digits.groups()))
        if not (found := _PARTS.fullmatch(text)):
            return None
        first, middle, last = found.groups()
        if middle is None:
            year, month = (first, last) if first.isdecimal() and len(first) == 4 else (last, first)
            # 2021.5 may be the middle of a year, or October with its zero lost.
            if len(year) != 4 or re.fullmatch(r"\d{4}\.\d", text):
                return None
            day = None
        elif first.isdecimal() and (len(first) == 4 or (self._options.date_order == "ymd" and len(last) <= 2)):
            year, month, day = first, middle, last
        elif not first.isdecimal() or (middle.isdecimal() and self._order(field, first, middle, last) == "mdy"):
            month, day, year = first, middle, last
        else:
            day, month, year = first, middle, last
        number = int(month) if month.isdecimal() else _MONTHS.get(month)
        if not number or len(year) not in (2, 4) or not (day or "1").isdecimal():
            return None
        return f"{self._year(year):04}-{number:02}" + (f"-{int(day):02}" if day else "")

    def _order(self, field: str, first: str, second: str, year: str) -> str:
        if self._options.date_order in ("dmy", "mdy"):
            return self._options.date_order
        if len(year) == 2:
            century = "" if self._options.years_from else ", and the earliest year it can mean, as in --years-from 1950"
            raise _Ambiguous(
                f"has a two-digit year, which may come first or last; pass --date-order dmy, mdy or ymd{century}"
            )
        # A column that proves nothing itself follows the file's other dates.
        proofs = self._proofs[field] or {order: cell for each in self._proofs.values() for order, cell in each.items()}
        if len(proofs) == 1 or int(first) == int(second):
            return next(iter(proofs), "dmy")
        if proofs:
            cause = f"is among dates in both orders, {proofs['dmy']} and {proofs['mdy']}"
        else:
            cause = "may have the day or the month first, and no other date shows which"
        raise _Ambiguous(f"{cause}; pass --date-order dmy or --date-order mdy")

    def _year(self, digits: str) -> int:
        if len(digits) == 4:
            return int(digits)
        if (earliest := self._options.years_from) is None:
            raise _Ambiguous("has a two-digit year; pass the earliest year that it can mean, as in --years-from 1950")
        return earliest + (int(digits) - earliest) % 100

    def _serial(self, days: float) -> str:
        if self._options.serial_dates is None:
            raise _Ambiguous(
                "looks like a spreadsheet's count of days; pass --serial-dates 1900 (or 1904, for an old Mac workbook)"
            )
        whole, seconds = divmod(round(days * 86_400), 86_400)
        # The 1900 system counts a 29 February 1900, which never was.
        day = _EPOCHS[self._options.serial_dates] + timedelta(
            whole + (self._options.serial_dates == 1900 and whole < 60)
        )
        return day.isoformat() + (f"T{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}" if seconds else "")


class _Ambiguous(Exception):
    pass
