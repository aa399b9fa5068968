"""The frame of an export: a first line that names the format, and a last one with the checksum. See docs/export.md."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from kg.errors import Invalid

FORMAT = 1
OPENING = b'{"erstwhile_export":'
MEDIA_TYPE = "application/x-ndjson"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
Line = tuple[str, dict[str, Any]]


def is_export(first_bytes: bytes) -> bool:
    return first_bytes.removeprefix(_BYTE_ORDER_MARK).startswith(OPENING)


def write(space: dict[str, Any], pages: Iterable[list[Line]]) -> Iterator[bytes]:
    chunk = orjson.dumps({"erstwhile_export": FORMAT, "space": space}) + b"\n"
    checksum = hashlib.sha256(chunk)
    yield chunk
    for page in pages:
        chunk = b"".join(orjson.dumps({kind: fields}) + b"\n" for kind, fields in page)
        checksum.update(chunk)
        yield chunk
    yield orjson.dumps({"end": {"sha256": checksum.hexdigest()}}) + b"\n"


def damaged(how: str) -> Invalid:
    return Invalid("", f"this export {how}; nothing was restored", code="damaged_export")


def read(lines: Iterable[bytes]) -> Iterator[Line]:
    """The space first. Trust none of it until the last has been read with no error."""
    checksum, ended = hashlib.sha256(), False
    # Git and editors may add a mark, change the line ends or add a blank line, which alters nothing.
    for number, line in enumerate(filter(None, (each.removeprefix(_BYTE_ORDER_MARK).strip() for each in lines)), 1):
        try:
            parsed = dict(orjson.loads(line))
            version = parsed.pop("erstwhile_export") if number == 1 else FORMAT
            [(kind, given)] = parsed.items() if version == FORMAT else [("", ())]
            fields: dict[str, Any] = dict(given)
        except (ValueError, TypeError, KeyError):
            raise damaged(f"is cut short or altered at line {number:,}") from None
        if version != FORMAT:
            raise damaged(f"has the format {version}, and this release reads up to {FORMAT}")
        if ended or (kind == "end" and fields.get("sha256") != checksum.hexdigest()):
            raise damaged("has been altered: it does not match its checksum")
        if not (ended := kind == "end"):
            checksum.update(line + b"\n")
            yield kind, fields
    if not ended:
        raise damaged("is cut short")
