"""When two names, two predicates or two values are the same."""

import json
import re
import unicodedata
from functools import lru_cache
from typing import Any

_WORD_BREAK = re.compile(r"[\s_\-‐-―]+")


def fold_name(name: str) -> str:
    if not name.isascii():
        # Folding case can undo the normal form, so normalise on both sides of it.
        name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(name.lower().split())


@lru_cache(maxsize=4096)
def fold_predicate(predicate: str) -> str:
    """`worksAt`, `Works at` and `works-at` are all `works_at`."""
    text = unicodedata.normalize("NFKC", predicate)
    letters = []
    for before, letter, after in zip(" " + text, text, text[1:] + " ", strict=False):
        starts_word = before.islower() or ((before.isupper() or before.isdigit()) and after.islower())
        letters.append("_" + letter if letter.isupper() and starts_word else letter)
    return _WORD_BREAK.sub("_", "".join(letters).casefold()).strip("_")


@lru_cache(maxsize=4096)
def fold_value(value_json: str) -> str:
    """One spelling for equal JSON: 1 is 1.0, and the order of an object's keys does not count."""
    if value_json[0] == '"':
        return value_json
    return json.dumps(json.loads(value_json, parse_float=_whole_or_float), sort_keys=True)


def _whole_or_float(text: str) -> Any:
    number = float(text)
    return int(number) if number.is_integer() else number


def literal(cell: str) -> Any:
    """JSON where the cell is JSON and nothing is lost by reading it so: 007 and 3.10 stay text."""
    try:
        value = json.loads(cell.lower() if cell in ("TRUE", "FALSE", "True", "False") else cell)
        again = json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return cell
    lossy = type(value) in (int, float) and (again != cell or abs(value) >= 2**63)
    return cell if value is None or lossy else value
