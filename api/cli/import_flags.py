"""The flags of `import` that say how to read a table."""

import codecs
from argparse import ArgumentParser, ArgumentTypeError

# Each field of a claim that a flag can map, with that flag's names and help.
MAPPED = {
    "subject": (("--subject",), "what the row is about"),
    "predicate": (("--predicate",), "the relation or attribute"),
    "object": (("--object",), "an entity"),
    "value": (("--value",), "a literal, instead of an entity"),
    "valid_from": (("--from", "--valid-from"), "when it began"),
    "valid_to": (("--to", "--valid-to"), "the first instant at which it did not hold"),
    "subject_key": (("--subject-key",), "your own id for the subject, which tells namesakes apart"),
    "object_key": (("--object-key",), "the same, for the object"),
    "cardinality": (("--cardinality",), "one or many: also declare the predicate"),
    "recorded_at": (("--recorded-at",), "admins only: when the row became known"),
}


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ArgumentTypeError(f"{name!r} is not a text encoding; try cp1252 or utf-16") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def add(importing: ArgumentParser) -> None:
    importing.add_argument("file", help="a table (CSV, TSV, xlsx, JSON or JSON Lines), an export or a history")
    importing.add_argument("--dry-run", action="store_true", help="check it all, and store nothing")
    importing.add_argument("--skip-invalid", action="store_true", help="load the valid rows even if others are not")
    importing.add_argument(
        "--refused", metavar="FILE", help="where invalid rows go (with --skip-invalid: NAME.refused.*)"
    )
    mapping = importing.add_argument_group(
        "a table's columns", "Each takes a column's name, a template such as '{first} {last}', or a constant."
    )
    for field, (names, summary) in MAPPED.items():
        mapping.add_argument(*names, dest=field, metavar="COLUMN", help=summary)
    mapping.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help="do not read this column")
    cells = importing.add_argument_group("a table's cells")
    cells.add_argument("--sheet", help="which sheet of a workbook")
    cells.add_argument("--encoding", type=_encoding, help="if it is not UTF-8")
    cells.add_argument(
        "--end-inclusive", action="store_true", help="an end is the last day, month or year that it held"
    )
    cells.add_argument("--date-order", choices=("dmy", "mdy", "ymd"), help="how to read 3/4/2021")
    cells.add_argument("--years-from", type=int, metavar="YEAR", help="the earliest year that two digits can mean")
    cells.add_argument(
        "--serial-dates", type=int, choices=(1900, 1904), help="dates are a spreadsheet's counts of days"
    )
    values = cells.add_mutually_exclusive_group()
    values.add_argument("--decimal", choices=("point", "comma"), help="read values such as 1,234.50 as numbers")
    values.add_argument("--text-values", action="store_true", help="keep every value as text")
