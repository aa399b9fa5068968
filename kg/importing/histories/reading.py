"""Runs the reader of a format, and says where a source is not what the reader expects."""

import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from pathlib import Path

import ijson

from kg.errors import Invalid

from .items import Item, Options
from .source import Source

PEERS = ("graphiti", "epimneme", "erinys", "encephalon")
_DAMAGED = (ijson.JSONError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, sqlite3.DatabaseError)
_MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)


def read(format: str, place: str, options: Options) -> Iterator[Item]:
    reader = import_module(f"{__package__}.{format.replace('-', '_')}")
    if format == "graphiti":
        yield from reader.read(place, options)
        return
    if not Path(place).exists():
        raise Invalid(place, "is not a file or folder")
    source = None
    try:
        with closing(source := Source(Path(place))):
            yield from reader.read(source, options)
    except (*_DAMAGED, *_MISSHAPEN) as error:
        # A parser goes on to quote the text, which may be private.
        why = f"{error} is missing" if isinstance(error, KeyError) else str(error).partition("\n")[0][:200]
        message = f"is damaged, or is not in the format {format} ({why}). Nothing was loaded."
        raise Invalid(source.at if source else place, message) from None
