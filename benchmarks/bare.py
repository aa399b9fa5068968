"""The floor: the same work as plain Cypher on the same store, with none of the service around it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import orjson

from kg.stores.base import Row, Store

Statements = list[tuple[str, Row]]
_HOLDS = """{0}.valid_from <= $valid_at AND ({0}.valid_to IS NULL OR {0}.valid_to > $valid_at)
    AND {0}.recorded_from <= $known_at AND ({0}.recorded_to IS NULL OR {0}.recorded_to > $known_at)"""
AS_OF = f"""MATCH (:Entity {{lookup: $lookup}})<-[:SUBJECT]-(v:Knowledge) WHERE {_HOLDS.format("v")}
    RETURN properties(v) AS node, [(v)-[:OBJECT]->(o) | o.name] AS object"""
LINEAGE = """MATCH (:Knowledge {uid: $uid})-[:SUPPORTED_BY|CLOSED_BY|SUPERSEDES|DERIVED_FROM*0..10]->(n)
    WITH DISTINCT n RETURN properties(n) AS node"""


@contextmanager
def recording(store: Store, space: str) -> Iterator[Statements]:
    """Once the block ends, the statements that stored its nodes and edges, aimed at a twin of the space."""
    seen: Statements = []
    write_text = store.write_text

    def watched(work: Callable[[Callable[[str, Row], list[Row]]], Any]) -> Any:
        def run_and_note(run: Callable[[str, Row], list[Row]], text: str, parameters: Row) -> list[Row]:
            if "RETURN" not in text:
                seen.append((text, parameters))
            return run(text, parameters)

        return write_text(lambda run: work(lambda text, parameters: run_and_note(run, text, parameters)))

    with patch.object(store, "write_text", watched):
        yield seen
    seen[:] = orjson.loads(orjson.dumps(seen).replace(space.encode(), twin(space).encode()))


def twin(space: str) -> str:
    return space.replace("bench", "floor")


def replay(store: Store, statements: Statements) -> None:
    store.write_text(lambda run: [run(text, parameters) for text, parameters in statements])
