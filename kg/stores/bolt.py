"""Statements on one of the Neo4j driver's connections, a level below its public interface.

That interface waits for every statement, and spends about 20 µs on each datetime: together, most of a write's time.
The driver's minor version is pinned for the sake of this file, which alone uses its private names.
"""

import io
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from neo4j import WRITE_ACCESS, ManagedTransaction, Session
from neo4j._codec.hydration import DehydrationHooks
from neo4j._codec.packstream import Structure

from kg.stores.base import Row, T

_TIME_SUFFIXES = ("_at", "_from", "_to")
_BUFFER_BYTES = 2**16
_DATETIME_TAGS = (b"I", b"i")


@lru_cache(maxsize=4096)
def _datetime(instant: int) -> Structure:
    seconds, microseconds = divmod(instant, 1_000_000)
    return Structure(b"I", seconds, 1000 * microseconds, 0)


def _with_datetimes(value: Any) -> Any:
    """A time is an integer under a key that ends in `_at`, `_from` or `_to`."""
    if type(value) is list:
        return [_with_datetimes(each) for each in value] if value and type(value[0]) is dict else value
    converted = value.copy()
    for key, each in value.items():
        if type(each) is str:
            continue
        if type(each) is int and key.endswith(_TIME_SUFFIXES):
            converted[key] = _datetime(each)
        elif type(each) in (dict, list):
            converted[key] = _with_datetimes(each)
    return converted


def _plain(structure: Structure) -> Any:
    fields = structure.fields
    return fields[0] * 1_000_000 + fields[1] // 1000 if structure.tag in _DATETIME_TAGS else fields


_HOOKS = {
    "hydration_hooks": {Structure: _plain},
    "dehydration_hooks": DehydrationHooks(exact_values={}, exact_types={}, subtypes={}),
}


class _Received(io.RawIOBase):
    def __init__(self, socket: Any) -> None:
        self._socket = socket

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self._socket.recv_into(buffer, len(buffer)))


class _Buffered(io.BufferedReader):
    """The driver makes six system calls for each row, and must win the interpreter back after every one."""

    def recv_into(self, buffer: Any, size: int) -> int:
        return self.readinto1(buffer)


def _run(connection: Any, text: str, parameters: Row, wait: bool, **setting: Any) -> list[Row]:
    if not isinstance(connection.inbox._socket, _Buffered):
        connection.inbox._socket = _Buffered(_Received(connection.inbox._socket), _BUFFER_BYTES)
    header: Row = {}
    records: list[list[Any]] = []
    connection.run(text, _with_datetimes(parameters), on_success=header.update, **setting, **_HOOKS)
    connection.pull(on_records=records.extend, **_HOOKS)
    connection.send_all()
    if wait:
        connection.fetch_all()
    return [dict(zip(header["fields"], record, strict=True)) for record in records]


def read(session: Any, text: str, parameters: Row) -> list[Row]:
    # On a cluster this goes to the leader, which no acknowledged write can be ahead of.
    session._connect(WRITE_ACCESS)
    setting = {"db": session._config.database, "bookmarks": session._get_bookmarks()}
    return _run(session._connection, text, parameters, wait=True, **setting)


def write(session: Session, work: Callable[[Callable[[str, Row], list[Row]]], T]) -> T:
    """A statement that returns nothing is not waited for. If it fails, the server ignores the rest, commit and all."""

    def attempt(transaction: ManagedTransaction) -> T:
        connection = transaction._error_handling_connection
        return work(lambda text, parameters: _run(connection, text, parameters, wait="RETURN" in text))

    with session._pipelined_begin:
        return session.execute_write(attempt)
