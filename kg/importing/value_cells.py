"""What the text in a value's cell stands for."""

import re
import unicodedata
from typing import Any

from kg.errors import Invalid
from kg.importing.table import Options
from kg.names import literal


def _number(group: str, mark: str) -> re.Pattern[str]:
    return re.compile(
        rf"[-+]?(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?", re.ASCII
    )


_NUMBERS = {"point": _number(",", "."), "comma": _number(".", ",")}


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).replace("−", "-") if "²" not in cell and "³" not in cell else cell


def read_value(line: int, cell: str, options: Options) -> Any:
    if options.text_values:
        return cell
    text = _plain(cell)
    if options.decimal and _NUMBERS[options.decimal].fullmatch(text):
        digits = re.sub(r"[, '’]", "", text) if options.decimal == "point" else re.sub(r"[. '’]", "", text)
        if len(digits) < 19 and digits.lstrip("+-").isdecimal():
            return int(digits)
        return cell if digits.lstrip("+-").isdecimal() else literal(repr(float(digits.replace(",", "."))))
    if options.decimal:
        # 1.5 among decimal commas is not that column's way to write a number.
        return cell if is_number(cell) else literal(cell)
    if is_number(cell) and ("," in text or " " in text):
        raise Invalid(
            f"line {line}",
            f"value: {cell!r} may be a number with a decimal comma, one with grouped thousands, or text; "
            "pass --decimal comma, --decimal point or --text-values",
        )
    return literal(cell)


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(_plain(cell)) for pattern in _NUMBERS.values())
