"""The period that English words speak of. A number is a year only where the words around it say so."""

import calendar
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from typing import NamedTuple
from zoneinfo import ZoneInfo

from kg import instants

Days = tuple[date, date]
# Not `calendar`'s, which follow the locale.
MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>1\d{3}|2[01]\d\d)\b"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|a couple of|a few|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)"
_LEAD = r"(?:in|during|from|since|before|after|until|around|by|early|late|mid)[ -]"


class Period(NamedTuple):
    words: str
    start: int
    end: int


def _months(year: int, month: int, count: int = 1) -> Days:
    first, last = (divmod(12 * year + month - 1 + step, 12) for step in (0, count))
    return date(first[0], first[1] + 1, 1), date(last[0], last[1] + 1, 1)


def _days(first: date, count: int = 1) -> Days:
    return first, first + timedelta(count)


def _unit(today: date, unit: str, back: int) -> Days:
    """The calendar unit that lies so many back."""
    if unit == "year":
        return _months(today.year - back, 1, 12)
    if unit == "month":
        return _months(today.year, today.month - back)
    return _days(today - timedelta(7 * back + today.weekday()), 7) if unit == "week" else _days(today - timedelta(back))


def _count(text: str) -> int:
    vague = {"a": 1, "an": 1, "a couple of": 2, "a few": 3}
    return int(text) if text.isdigit() else vague.get(text) or _COUNTS.index(text)


def _calendar(found: dict[str, str], today: date) -> Days:
    month = (
        int(found["month"]) if found["month"].isdigit() else [name[:3] for name in MONTHS].index(found["month"][:3]) + 1
    )
    which, day = found.get("which"), int(found.get("day") or 0)
    year = int(found.get("year") or today.year - ((month, day) > (today.month, today.day)))
    if not found.get("year") and which:
        year = today.year + {"this": 0, "last": -(month >= today.month), "next": month <= today.month}[which]
    return _days(date(year, month, day)) if day else _months(year, month)


def _ago(found: dict[str, str], today: date) -> Days:
    count, unit = _count(found["count"]), found["unit"]
    if unit == "week":
        return _days(today - timedelta(7 * count + 3), 7)
    if unit == "month":
        first = _unit(today, unit, count)[0]
        return _days(first + timedelta(min(today.day, calendar.monthrange(first.year, first.month)[1]) - 16), 31)
    return _unit(today, unit, count)


def _recent(found: dict[str, str], today: date) -> Days:
    days = _count(found.get("count") or "one") * {"day": 1, "week": 7, "month": 31, "year": 366}[found["unit"]]
    return _days(today - timedelta(days), days + 1)


def _season(found: dict[str, str], today: date) -> Days:
    month = _SEASONS[found["season"]]
    if found.get("year"):
        return _months(int(found["year"]), month, 3)
    return next(days for back in range(3) if (days := _months(today.year - back, month, 3))[1] <= today)


def _weekday(found: dict[str, str], today: date) -> Days:
    weekend = found["weekday"] == "weekend"
    wanted = 6 if weekend else WEEKDAYS.index(found["weekday"])
    return _days(today - timedelta((today.weekday() - wanted - 1) % 7 + 1 + weekend), 1 + weekend)


_SEASON = f"(?P<season>{'|'.join(_SEASONS)})"
_BACK = {"this": 0, "last": 1, "next": -1}
_FORMS: tuple[tuple[str, Callable[[dict[str, str], date], Days]], ...] = (
    (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
    (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"(?:on|the) {_DAY} (?:of )?{_MONTH}", _calendar),
    (rf"(?P<which>last|this|next) {_MONTH}", _calendar),
    (rf"(?:{_LEAD}|(?:end|start|beginning|week) of ){_MONTH}(?!['’])", _calendar),
    (rf"{_SEASON},? (?:of )?{_YEAR}", _season),
    (rf"last {_SEASON}", _season),
    (
        rf"(?:between|from) {_YEAR} (?:and|to|until) (?P<last>\d{{4}})",
        lambda found, _: _months(int(found["year"]), 1, 12 * max(1, int(found["last"]) - int(found["year"]) + 1)),
    ),
    (rf"(?:as|end|start|beginning|half) of {_YEAR}", lambda found, _: _months(int(found["year"]), 1, 12)),
    (rf"{_LEAD}{_YEAR}(?![-.,]\d)", lambda found, _: _months(int(found["year"]), 1, 12)),
    (rf"{_COUNT} {_UNIT}s? ago", _ago),
    (rf"(?:past|last) {_COUNT} {_UNIT}s?", _recent),
    (rf"(?:past|the last) {_UNIT}(?! of)", _recent),
    (rf"(?:last|past) (?P<weekday>weekend|{'|'.join(WEEKDAYS)})", _weekday),
    (
        rf"(?P<which>last|this|next) {_UNIT}(?! of)",
        lambda found, today: _unit(today, found["unit"], _BACK[found["which"]]),
    ),
    ("yesterday|last night", lambda _, today: _unit(today, "day", 1)),
    ("today|this morning|this afternoon|tonight", lambda _, today: _unit(today, "day", 0)),
    ("tomorrow", lambda _, today: _unit(today, "day", -1)),
)
_PATTERNS = [(re.compile(rf"\b(?:{pattern})(?!\w)", re.ASCII), read) for pattern, read in _FORMS]
_OPEN_ENDED = re.compile(r"(?:^|\s)(before|until|since|after) (?:the )?$")


def period_in(query: str, reference: int, zone: str) -> Period | None:
    text = " ".join(query.lower().split())
    for pattern, read in _PATTERNS:
        if not (found := pattern.search(text)):
            continue
        try:
            days = read(found.groupdict(), instants.to_datetime(reference).astimezone(ZoneInfo(zone)).date())
            start, end = (instants.from_datetime(datetime(*day.timetuple()[:3], tzinfo=ZoneInfo(zone))) for day in days)
        except (ValueError, OverflowError):
            continue
        lead = _OPEN_ENDED.search(text[: found.start()]) or _OPEN_ENDED.match(found[0].partition(" ")[0] + " ")
        side, later = lead[1] if lead else "", max(reference, end) + 1
        bounds = {
            "before": (instants.EARLIEST, start),
            "until": (instants.EARLIEST, end),
            "since": (start, later),
            "after": (end, later),
        }
        start, end = (min(max(each, instants.EARLIEST), instants.LATEST) for each in bounds.get(side, (start, end)))
        return Period(found[0] if found[0].startswith(side) else f"{side} {found[0]}", start, end)
    return None


_AHEAD = re.compile(rf"\bin {_COUNT} {_UNIT}s?\b")
_AGO = re.compile(rf"\b{_COUNT} {_UNIT}s? ago")
_WEEKDAY = re.compile(rf"\b(?P<which>last |next |this )?(?P<weekday>{'|'.join(WEEKDAYS)})\b")


def start_in(words: str, said_at: int, offset_minutes: int, ahead: bool) -> instants.Moment | None:
    """When something that was said to happen "yesterday" or "on 1 September" starts, where the speaker is.

    A date with no year lies before the saying, or with `ahead` after it. What is to come in a period that has already
    begun, such as "this year", is only sure to hold once that period is over.
    """
    zone = timezone(timedelta(minutes=offset_minutes))
    try:
        today = instants.to_datetime(said_at).astimezone(zone).date()
        days = _days_in(" ".join(words.lower().split()), today, ahead)
        if days is None or (ahead and days[1] <= today):
            return None
        first = days[ahead and days[0] <= today]
        start = instants.from_datetime(datetime(*first.timetuple()[:3], tzinfo=zone))
    except (ValueError, OverflowError):
        return None
    length = (days[1] - days[0]).days
    label = first.isoformat()[: 4 if length > 364 else 7 if length > 27 else 10]
    return instants.Moment(start, label, offset_minutes) if start >= instants.EARLIEST else None


def _days_in(text: str, today: date, ahead: bool) -> Days | None:
    for counted, sign in ((_AHEAD, -1), (_AGO, 1)):
        if found := counted.search(text):
            back, unit = sign * _count(found["count"]), found["unit"]
            return _days(today - timedelta(7 * back)) if unit == "week" else _unit(today, unit, back)
    for pattern, read in _PATTERNS:
        if found := pattern.search(f"on {text}") or pattern.search(f"in {text}"):
            days, parts = read(found.groupdict(), today), found.groupdict()
            if ahead and read is _calendar and not (parts.get("year") or parts.get("which")) and days[1] <= today:
                return _calendar(parts | {"year": str(days[0].year + 1)}, today)
            return days
    if found := _WEEKDAY.search(text):
        wanted, forward = WEEKDAYS.index(found["weekday"]), ahead or found["which"] == "next "
        step = (wanted - today.weekday() - 1) % 7 + 1 if forward else -((today.weekday() - wanted) % 7)
        return _days(today + timedelta(step))
    return None
