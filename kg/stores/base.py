"""What the engine asks of a database."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import Any, Protocol, TypeVar

Row = dict[str, Any]
T = TypeVar("T")


@cache
def cypher(name: str) -> str:
    """The text of `cypher/<name>.cypher`. In it, `@x` stands for `cypher/parts/x.cypher`.

    Labels and types cannot be parameters, so `name:A:B` puts A for `$$1` and B for `$$2`. They never come from callers.
    """
    name, *words = name.split(":")
    text = resources.files("kg_cypher").joinpath(f"{name}.cypher").read_text(encoding="utf-8")
    code = re.sub(r"\$\$(\d)", lambda place: words[int(place[1]) - 1], re.sub(r"(?m)^\s*//.*\n", "", text))
    return re.sub(r"@(\w+)", lambda part: cypher(f"parts/{part[1]}"), code).strip()


class Run(Protocol):
    """Runs a named query. Times go in and come out as microseconds."""

    def __call__(self, query: str, /, **parameters: Any) -> list[Row]: ...


class Store(ABC):
    name: str
    # Whether people look at this store in Neo4j Browser, and so whether its display labels are kept up.
    browsable: bool

    def read(self, query: str, /, **parameters: Any) -> list[Row]:
        return self.read_text(cypher(query), parameters)

    def write(self, work: Callable[[Run], T]) -> T:
        """Do `work` in one durable transaction. It may be called again if the database asks for a retry."""
        return self.write_text(lambda run: work(lambda query, /, **parameters: run(cypher(query), parameters)))

    @abstractmethod
    def read_text(self, text: str, parameters: Row) -> list[Row]: ...

    @abstractmethod
    def write_text(self, work: Callable[[Callable[[str, Row], list[Row]]], T]) -> T: ...

    @abstractmethod
    def define(self, statements: list[str]) -> None:
        """Create constraints and indexes, and wait until they serve."""

    def expect_erasure(self) -> None:  # noqa: B027
        """Called before anything is erased, for a store that can clear deleted text out of its files."""

    @abstractmethod
    def close(self) -> None: ...
