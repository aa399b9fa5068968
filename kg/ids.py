"""Ids that sort in recorded order, and the keys under which nodes are indexed."""

import hashlib
import re
import secrets
from binascii import b2a_base64
from functools import lru_cache
from typing import Literal

from xxhash import xxh3_64_intdigest

Prefix = Literal["c", "e", "k", "m", "n", "p", "x"]
CLAIM: Prefix = "c"
EVENT: Prefix = "e"
KNOWLEDGE: Prefix = "k"
MEMORY: Prefix = "m"
ENTITY: Prefix = "n"
DECLARATION: Prefix = "p"
CONFLICT: Prefix = "x"

# Sorts after every character that a key holds.
LAST = "~"
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_URL_SAFE = bytes.maketrans(b"+/", b"-_")
_SHAPE = re.compile(r"[a-z]_[1-9][0-9a-z]{3,}[0-9a-f]{6}")


@lru_cache(maxsize=8192)
def ordinal(number: int) -> str:
    """A number in base 36 after its length, so that text order is number order."""
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = _DIGITS[digit] + digits
    return _DIGITS[len(digits)] + digits


def sortable_time(instant: int) -> str:
    return f"{instant + 2**59:015x}"


def short_hash(text: str) -> str:
    """Stands for user text in a key, which must be short, ASCII and free of our separators."""
    digest = hashlib.blake2b(text.encode(), digest_size=12).digest()
    return b2a_base64(digest, newline=False).translate(_URL_SAFE).decode()


def fingerprint(text: str) -> int:
    """Stands for a text in memory. Unlike `hash`, it is the same in every process."""
    return xxh3_64_intdigest(text.encode(errors="replace")) >> 1


class IdMaker:
    """The ids of one change. Their random tail keeps an id from meaning something in another space."""

    def __init__(self, seq: int) -> None:
        self._change = ordinal(seq)
        self._tail = f"{secrets.randbits(24):06x}"
        self._count = 0

    def next(self, prefix: Prefix) -> str:
        self._count += 1
        return f"{prefix}_{self._change}{ordinal(self._count)}{self._tail}"


def has_prefix(item_id: str, prefix: Prefix) -> bool:
    return item_id.startswith(prefix + "_")


def after_change(prefix: Prefix, seq: int) -> str:
    """Sorts after every id of this prefix up to change `seq`, and before all later ones."""
    return f"{prefix}_{ordinal(seq)}{LAST}"


def change_of(item_id: str) -> int:
    return int(item_id[3 : 3 + int(item_id[2], 36)], 36)


def could_be_ours(text: str, prefix: str) -> bool:
    """Whether text has the exact shape of an id that `IdMaker` makes with this prefix."""
    if not (text.startswith(prefix + "_") and _SHAPE.fullmatch(text)):
        return False
    count = 3 + int(text[2])
    return text[count : count + 1].isdigit() and len(text) == count + 1 + int(text[count]) + 6
