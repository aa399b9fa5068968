"""A live Graphiti graph on Neo4j, read through graphiti-core's own models and never written to."""

import asyncio
import logging
import os
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

import neo4j

from kg.errors import Invalid, Unavailable
from kg.stores.base import cypher

from .items import Item, Json, Options, digest, ending, event, memory, moment, stated

_PAGE = 1000


def read(uri: str, options: Options) -> Iterator[Item]:
    if "@" in urlsplit(uri).netloc:
        raise Invalid("", "give the user in KG_GRAPHITI_USER and the password in KG_GRAPHITI_PASSWORD, not in the URI")
    try:
        with asyncio.Runner() as runner:
            graph = _Graph(uri, runner)
            try:
                yield from graph.items(options)
            finally:
                runner.run(graph.driver.close())
    except neo4j.exceptions.AuthError:
        raise Invalid(uri, "refused the login; set KG_GRAPHITI_PASSWORD, and KG_GRAPHITI_USER if not neo4j") from None
    except (neo4j.exceptions.ServiceUnavailable, neo4j.exceptions.SessionExpired):
        raise Unavailable(f"{uri} cannot be reached") from None
    except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError) as error:
        raise Invalid(uri, str(error)) from None


class _Graph:
    def __init__(self, uri: str, runner: asyncio.Runner) -> None:
        # On import it would read a .env file from the working folder into this process.
        os.environ["PYTHON_DOTENV_DISABLED"], os.environ["GRAPHITI_TELEMETRY_ENABLED"] = "1", "false"
        from graphiti_core import edges, errors, nodes
        from graphiti_core.driver.neo4j_driver import Neo4jDriver

        for noisy in ("graphiti_core", "neo4j"):
            logging.getLogger(noisy).setLevel(logging.CRITICAL)
        self._run, self._edges, self._nodes, self._no_edges = runner.run, edges, nodes, errors.GroupsEdgesNotFoundError
        login = os.environ.get("KG_GRAPHITI_USER", "neo4j"), os.environ.get("KG_GRAPHITI_PASSWORD", "")
        # Made while an event loop runs, it would create its indexes in the graph.
        self.driver = Neo4jDriver(uri, *login, database=os.environ.get("KG_GRAPHITI_DATABASE", "neo4j"))
        # It has no setting for the telemetry of the client that it makes.
        self._run(self.driver.client.close())
        self.driver.client = neo4j.AsyncGraphDatabase.driver(uri, auth=login, telemetry_disabled=True)

    def items(self, options: Options) -> Iterator[Item]:
        self._run(self.driver.client.verify_connectivity())
        group, latest = self._group(options.group), moment(0)
        for item in self._records(group):
            latest = max(latest, item.at)
            yield item
        for page in self._pages(self._nodes.EntityNode, group):
            for node in page:
                yield from _entity(node, max(latest, moment(node.created_at)))

    def _group(self, wanted: str | None) -> str:
        groups: list[str] = [
            row["id"]
            for row in self._run(self.driver.execute_query(cypher("peers/graphiti_groups"), routing_="r")).records
        ]
        if not groups:
            raise Invalid("", "that database holds no Graphiti graph; KG_GRAPHITI_DATABASE names another")
        if wanted is None and len(groups) == 1:
            return groups[0]
        if wanted is None or wanted not in groups:
            # Groups are tenants, and must not meet in one space by default.
            raise Invalid("--group", f"choose one of the graph's groups: {', '.join(map(repr, groups[:100]))}")
        return wanted

    def _pages(self, model: Any, group: str) -> Iterator[list[Any]]:
        cursor = None
        try:
            while page := self._run(model.get_by_group_ids(self.driver, [group], limit=_PAGE, uuid_cursor=cursor)):
                yield page
                cursor = page[-1].uuid
        except self._no_edges:
            return

    def _records(self, group: str) -> Iterator[Item]:
        for page in self._pages(self._nodes.EpisodicNode, group):
            yield from map(_episode, page)
        for page in self._pages(self._edges.EntityEdge, group):
            ends = list({each for edge in page for each in (edge.source_node_uuid, edge.target_node_uuid)})
            nodes = self._run(self._nodes.EntityNode.get_by_uuids(self.driver, ends))
            references = {node.uuid: _reference(node) for node in nodes}
            for edge in page:
                yield _fact(edge, references)
                if (end := _end(edge)) and not self._is_outlasted(edge, end):
                    # `expired_at` is when Graphiti learnt of the end. It is not the end of record time.
                    learnt = moment(edge.expired_at or edge.created_at)
                    yield ending(edge.uuid, end, learnt, None if edge.invalid_at else "it ends when it expired")

    def _is_outlasted(self, edge: Any, end: datetime) -> bool:
        """Edges of one name between two entities are one fact here, which the end of one of them must not close."""
        between = self._edges.EntityEdge.get_between_nodes(self.driver, edge.source_node_uuid, edge.target_node_uuid)
        twins = (each for each in self._run(between) if each.name == edge.name and each.uuid != edge.uuid)
        return any(_start(each) < end and ((other := _end(each)) is None or end < other) for each in twins)


def _start(edge: Any) -> datetime:
    return moment(edge.valid_at or edge.reference_time or edge.created_at)


def _end(edge: Any) -> datetime | None:
    return moment(end) if (end := edge.invalid_at or edge.expired_at) else None


def _reference(node: Any) -> Json:
    kinds = sorted(set(node.labels) - {"Entity"})
    return stated(name=node.name[:500], key=f"graphiti:{node.uuid}", kind=kinds[0].lower() if kinds else None)


def _episode(node: Any) -> Item:
    metadata = stated(source_id=node.uuid, name=node.name, source=node.source_description)
    role = "user" if node.source.value == "message" else "document"
    item = event(node.uuid, node.content, role, moment(node.valid_at), source_class="import", metadata=metadata)
    item.at = moment(node.created_at)
    return item


def _fact(edge: Any, references: dict[str, Json]) -> Item:
    inferred = ["valid_from"] * (not edge.valid_at) + ["valid_to"] * bool(edge.expired_at and not edge.invalid_at)
    body = stated(
        subject=references[edge.source_node_uuid],
        predicate=edge.name,
        object=references[edge.target_node_uuid],
        text=edge.fact,
        valid_from=_start(edge),
        source_class="import",
        metadata=stated(source_id=edge.uuid, attributes=edge.attributes, inferred=inferred),
    )
    return Item("knowledge", edge.uuid, body, moment(edge.created_at), stated(sources=edge.episodes))


def _entity(node: Any, latest: datetime) -> Iterator[Item]:
    """Graphiti rewrites summaries and attributes in place, so they are known to hold only as of its last record."""
    reference, metadata = _reference(node), {"inferred": ["valid_from", "recorded_at"]}
    yield Item("entities", node.uuid, reference, moment(node.created_at))
    if node.summary.strip():
        fields: Json = {"kind": "summary", "topic": reference["key"], "entities": [reference], "metadata": metadata}
        yield memory(f"{node.uuid}/{digest(node.summary)}", node.summary, latest, **fields)
    for name, value in stated(**node.attributes).items():
        body = {"subject": reference, "predicate": name, "value": value, "valid_from": latest, "metadata": metadata}
        yield Item("knowledge", f"{node.uuid}/{name}/{digest(value)}", body | {"source_class": "import"}, latest)
