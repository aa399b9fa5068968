"""Graphiti as a peer: given our facts and our vectors, and called in this process."""

import asyncio
import os
import secrets
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import numpy as np
from graphiti_core import Graphiti
from graphiti_core.cross_encoder.client import CrossEncoderClient
from graphiti_core.edges import EntityEdge
from graphiti_core.embedder.client import EmbedderClient
from graphiti_core.llm_client.client import LLMClient
from graphiti_core.llm_client.config import LLMConfig
from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient
from graphiti_core.nodes import EntityNode
from graphiti_core.search.search_filters import ComparisonOperator, DateFilter, SearchFilters
from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk

from benchmarks.doors import seconds
from kg.schemas.replies import Knowledge
from kg.settings import Settings

Vectors = Callable[[Sequence[str]], dict[str, list[float]]]


class _ReadyVectors(EmbedderClient):  # type: ignore[misc]
    def __init__(self) -> None:
        self.of: dict[str, list[float]] = {}

    async def create(self, input_data: str | list[str]) -> list[float]:
        text = input_data if isinstance(input_data, str) else input_data[0]
        # What no benchmark has prepared is like nothing else, which spares it questions about duplicates.
        return self.of.get(text) or list(map(float, np.random.default_rng(zlib.crc32(text.encode())).normal(size=384)))

    async def create_batch(self, input_data_list: list[str]) -> list[list[float]]:
        return [await self.create(each) for each in input_data_list]


class _NoLanguageModel(LLMClient):  # type: ignore[misc]
    async def _generate_response(self, *arguments: Any, **options: Any) -> Any:
        raise NotImplementedError


class _NoReranker(CrossEncoderClient):  # type: ignore[misc]
    async def rank(self, query: str, passages: list[str]) -> Any:
        raise NotImplementedError


class Peer:
    def __init__(self, settings: Settings, runner: asyncio.Runner, model_url: str | None = None) -> None:
        os.environ["GRAPHITI_TELEMETRY_ENABLED"] = "false"
        self._run, self._ready, self._group = runner.run, _ReadyVectors(), f"peer{secrets.token_hex(4)}"
        self._nodes: set[str] = set()
        self._graphiti = Graphiti(
            uri=settings.neo4j_uri,
            user=settings.neo4j_user,
            password=settings.neo4j_password,
            llm_client=OpenAIGenericClient(LLMConfig(api_key="none", base_url=model_url))
            if model_url
            else _NoLanguageModel(config=None),
            embedder=self._ready,
            cross_encoder=_NoReranker(),
        )
        self._driver = self._graphiti.driver
        self._run(self._graphiti.build_indices_and_constraints())
        self._run(self._driver.execute_query("CALL db.awaitIndexes()"))

    def load(self, facts: Sequence[Knowledge], vectors: Vectors) -> float:
        """Gives the seconds that Graphiti took, with its objects and vectors ready."""
        names = {fact.subject_id: fact.subject for fact in facts}
        names |= {fact.object_id: fact.object for fact in facts if fact.object_id and fact.object}
        names = {key: name for key, name in names.items() if key not in self._nodes}
        self._nodes.update(names)
        of = vectors([*names.values(), *(fact.text for fact in facts)])
        nodes = [
            EntityNode(uuid=self._uuid(key), name=name, group_id=self._group, name_embedding=of[name])
            for key, name in names.items()
        ]
        edges = [
            EntityEdge(
                uuid=self._uuid(fact.id),
                group_id=self._group,
                source_node_uuid=self._uuid(fact.subject_id),
                # Graphiti has no literals, so a salary is an edge from the person back to the person.
                target_node_uuid=self._uuid(fact.object_id or fact.subject_id),
                name=fact.predicate.upper(),
                fact=fact.text,
                fact_embedding=of[fact.text],
                created_at=fact.recorded_from,
                # Its searches read this, and would be slowed by a warning from Neo4j if no edge had it.
                reference_time=fact.recorded_from,
                valid_at=fact.valid_from,
                invalid_at=fact.valid_to,
            )
            for fact in facts
        ]
        taken = seconds(self._run, add_nodes_and_edges_bulk(self._driver, [], [], nodes, edges, self._ready))
        if len(self._nodes) == len(names):
            self._replan()
        return taken

    def _replan(self) -> None:
        """Plans made while the graph was empty, or much smaller, would be unfair to it."""
        self._run(self._driver.execute_query("CALL db.prepareForReplanning()"))

    def add_episode(self, text: str, at: datetime) -> int:
        """Gives the number of facts that it stored."""
        added = self._graphiti.add_episode("message", text, "chat", reference_time=at, group_id=self._group)
        return len(self._run(added).edges)

    def add_triplet(self, fact: Knowledge, target: str, at: datetime) -> None:
        """A new value for the fact's subject and predicate."""
        source = EntityNode(uuid=self._uuid(fact.subject_id), name=fact.subject, group_id=self._group)
        end = EntityNode(name=target, group_id=self._group)
        said = {
            "name": fact.predicate.upper(),
            "fact": f"{fact.subject} lives in {target}",
            "created_at": at,
            "valid_at": at,
        }
        edge = EntityEdge(group_id=self._group, source_node_uuid=source.uuid, target_node_uuid=end.uuid, **said)
        self._run(self._graphiti.add_triplet(source, edge, end))

    def _uuid(self, our_id: str) -> str:
        return f"{self._group}-{our_id}"

    def expect(self, questions: Sequence[str], vectors: Vectors) -> None:
        self._ready.of = vectors(questions)
        self._replan()

    def search(self, question: str, at: datetime) -> list[str]:
        """Our ids of its ten best facts."""
        as_of = SearchFilters(
            valid_at=[[DateFilter(date=at, comparison_operator=ComparisonOperator.less_than_equal)]],
            invalid_at=[
                [DateFilter(date=at, comparison_operator=ComparisonOperator.greater_than)],
                [DateFilter(comparison_operator=ComparisonOperator.is_null)],
            ],
        )
        found = self._run(self._graphiti.search(question, group_ids=[self._group], num_results=10, search_filter=as_of))
        return [edge.uuid.removeprefix(self._uuid("")) for edge in found]

    def close(self) -> None:
        self._run(self._graphiti.close())


@contextmanager
def opened(settings: Settings, model_url: str | None = None) -> Iterator[Peer]:
    with asyncio.Runner() as runner:
        peer = Peer(settings, runner, model_url)
        try:
            yield peer
        finally:
            peer.close()
