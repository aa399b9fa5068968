"""Times as people write them, and as the engine keeps them: microseconds since 1970 in UTC."""

import re
import time
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from kg.errors import Invalid

ACCEPTED_FORMS = (
    "a year (2021), a month (2021-03), a day (2021-03-14), "
    "or an ISO 8601 time (2021-03-14T09:30, 2021-03-14T09:30:00Z, 2021-03-14T09:30:00+05:30)"
)
DAY = 86_400_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
# A "+" that was not escaped in a URL arrives as a space.
_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?)(?: ?(Z|UTC|[+-]\d\d(?::?\d\d)?)| (\d\d:\d\d))?", re.ASCII
)


class Moment(NamedTuple):
    instant: int
    label: str | None  # The year, month or day as it was given; None for a time of day.
    offset_minutes: int


def now() -> int:
    return time.time_ns() // 1000


def from_datetime(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


@lru_cache(maxsize=8192)
def to_datetime(instant: int) -> datetime:
    return _EPOCH + timedelta(microseconds=instant)


def to_optional_datetime(instant: int | None) -> datetime | None:
    return None if instant is None else to_datetime(instant)


EARLIEST = from_datetime(datetime.min.replace(tzinfo=UTC))
LATEST = from_datetime(datetime.max.replace(tzinfo=UTC))


def iso(instant: int) -> str:
    return to_datetime(instant).isoformat().replace("+00:00", "Z")


def local_minute(moment: datetime, offset_minutes: int) -> str:
    local = moment.astimezone(timezone(timedelta(minutes=offset_minutes)))
    return local.isoformat(" ", "minutes").replace("+00:00", "Z")


@lru_cache(maxsize=8192)
def parse(text: str, zone: str, field: str) -> Moment:
    """Read a time; one with no offset is in `zone`."""
    text = text.strip().upper()
    try:
        if date := _DATE.fullmatch(text):
            year, month, day = (int(part) for part in date.groups("1"))
            return _moment(datetime(year, month, day, tzinfo=ZoneInfo(zone)), text)
        if clock := _TIME.fullmatch(text):
            offset = f"+{clock[3]}" if clock[3] else (clock[2] or "").replace("UTC", "Z")
            moment = datetime.fromisoformat(clock[1] + offset)
            return _moment(moment if offset else _in_zone(moment, zone, field), None)
    except (ValueError, OverflowError) as error:
        raise Invalid(field, f"{text!r} is not a real time ({error}); use {ACCEPTED_FORMS}") from None
    raise Invalid(field, f"{text[:60].lower()!r} is not a time; use {ACCEPTED_FORMS}")


def _moment(moment: datetime, label: str | None) -> Moment:
    offset = moment.utcoffset() or timedelta()
    return Moment(from_datetime(moment.astimezone(UTC)), label, round(offset.total_seconds() / 60))


def offset_minutes(instant: int, zone: str) -> int:
    return _moment(to_datetime(instant).astimezone(ZoneInfo(zone)), None).offset_minutes


def _in_zone(naive: datetime, zone: str, field: str) -> datetime:
    local = naive.replace(tzinfo=ZoneInfo(zone))
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise Invalid(field, f"the clocks in {zone} changed around {naive.isoformat()}; add the UTC offset")
    return local


def period(start: str | None, end: str | None, zone: str) -> tuple[Moment | None, Moment | None]:
    """Read a valid period. Equal bounds given as a year, month or day mean that whole unit."""
    first = None if start is None else parse(start, zone, "valid_from")
    last = None if end is None else parse(end, zone, "valid_to")
    if first is None or last is None or first.instant < last.instant:
        return first, last
    if first.instant > last.instant:
        raise Invalid("valid_to", f"{end} is before valid_from, {start}")
    if first.label and last.label:
        return first, parse(_following(last.label), zone, "valid_to")
    raise Invalid("valid_to", "equals valid_from, which leaves no time; a period includes its start but not its end")


def _following(label: str) -> str:
    year, *rest = (int(part) for part in label.split("-"))
    if "9999-12-31".startswith(label):
        raise Invalid("valid_to", f"no time follows {label}; leave it out for an open end")
    if not rest:
        return f"{year + 1:04}"
    if len(rest) == 1:
        return f"{year + rest[0] // 12:04}-{rest[0] % 12 + 1:02}"
    return (datetime.fromisoformat(label) + timedelta(days=1)).date().isoformat()


def describe(start: int | None, start_label: str | None, end: int | None, end_label: str | None) -> str:
    """A period for display, as precise as it was given."""
    first = None if start is None else start_label or iso(start - start % 1_000_000)
    last = None if end is None else end_label or iso(end - end % 1_000_000)
    if first and last:
        return f"{first} to {last}"
    return f"since {first}" if first else f"until {last}" if last else "always"
