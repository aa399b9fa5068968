"""A Neo4j server, shared by any number of processes. Times are native UTC datetimes, for analysts' sake."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from neo4j import GraphDatabase, ManagedTransaction, NotificationMinimumSeverity, Result, Session
from neo4j.exceptions import AuthError, ClientError, DriverError, TransientError
from neo4j.time import DateTime

from kg import instants
from kg.errors import Unavailable
from kg.stores.base import Row, Store, T

_TIME_SUFFIXES = ("_at", "_from", "_to")
_MADE_BY_ANOTHER_PROCESS = "Neo.ClientError.Schema.EquivalentSchemaRuleAlreadyExists"


def _to_neo4j(value: Any) -> Any:
    """A time is an integer under a key that ends in `_at`, `_from` or `_to`."""
    if type(value) is list:
        return [_to_neo4j(each) for each in value] if value and type(value[0]) is dict else value
    converted = dict(value)
    for key, each in value.items():
        if type(each) is int and key.endswith(_TIME_SUFFIXES):
            converted[key] = instants.to_datetime(each)
        elif type(each) in (dict, list):
            converted[key] = _to_neo4j(each)
    return converted


def _from_neo4j(value: Any) -> Any:
    if type(value) is dict:
        return {key: each if type(each) is str else _from_neo4j(each) for key, each in value.items()}
    if type(value) is list:
        return [_from_neo4j(each) for each in value]
    return instants.from_datetime(value.to_native()) if type(value) is DateTime else value


def _rows(result: Result) -> list[Row]:
    keys = result.keys()
    return [_from_neo4j(dict(zip(keys, record, strict=True))) for record in result]


class Neo4jStore(Store):
    name = "neo4j"
    browsable = True

    def __init__(self, uri: str, user: str, password: str, database: str | None = None) -> None:
        self._database = database
        # On a cluster, sessions see each other's writes only through bookmarks.
        self._bookmarks = GraphDatabase.bookmark_manager()
        with self._reachable():
            self._driver = GraphDatabase.driver(
                uri,
                auth=(user, password),
                telemetry_disabled=True,
                notifications_min_severity=NotificationMinimumSeverity.OFF,
            )
            self._driver.verify_connectivity()

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except AuthError:
            raise Unavailable("Neo4j refused the login; check KG_NEO4J_USER and KG_NEO4J_PASSWORD") from None
        except (DriverError, TransientError) as error:
            raise Unavailable(f"Neo4j cannot be used: {str(error).splitlines()[0]}") from error

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with (
            self._reachable(),
            self._driver.session(database=self._database, bookmark_manager=self._bookmarks, fetch_size=-1) as session,
        ):
            yield session

    def read_text(self, text: str, parameters: Row) -> list[Row]:
        with self._session() as session:
            return _rows(session.run(text, _to_neo4j(parameters)))

    def write_text(self, work: Callable[[Callable[[str, Row], list[Row]]], T]) -> T:
        def attempt(transaction: ManagedTransaction) -> T:
            return work(lambda text, parameters: _rows(transaction.run(text, _to_neo4j(parameters))))

        with self._session() as session:
            return session.execute_write(attempt)

    def define(self, statements: list[str]) -> None:
        for statement in statements:
            try:
                self.write_text(lambda run, statement=statement: run(statement, {}))  # type: ignore[misc]
            except ClientError as error:
                if error.code != _MADE_BY_ANOTHER_PROCESS:
                    raise
        self.read_text("CALL db.awaitIndexes(300)", {})

    def close(self) -> None:
        self._driver.close()
