"""A Neo4j server, shared by any number of processes. Times are native UTC datetimes, for analysts' sake."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from neo4j import GraphDatabase, NotificationMinimumSeverity, Session
from neo4j.exceptions import AuthError, ClientError, DriverError, TransientError

from kg.errors import Invalid, Unavailable
from kg.stores import bolt
from kg.stores.base import Row, Store, T

_MADE_BY_ANOTHER_PROCESS = "Neo.ClientError.Schema.EquivalentSchemaRuleAlreadyExists"


class Neo4jStore(Store):
    name = "neo4j"
    browsable = True

    def __init__(self, uri: str, user: str, password: str, database: str | None = None) -> None:
        if not uri.startswith(("bolt", "neo4j")):
            raise Invalid("KG_NEO4J_URI", "must be a Bolt address, such as neo4j://localhost:7687")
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
            self._driver.session(database=self._database, bookmark_manager=self._bookmarks) as session,
        ):
            yield session

    def read_text(self, text: str, parameters: Row) -> list[Row]:
        with self._session() as session:
            return bolt.read(session, text, parameters)

    def write_text(self, work: Callable[[Callable[[str, Row], list[Row]]], T]) -> T:
        with self._session() as session:
            return bolt.write(session, work)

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
