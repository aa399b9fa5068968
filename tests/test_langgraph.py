"""The LangGraph store, held to LangGraph's own in-memory one, and inside a real graph."""

import asyncio
import random
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

import kg
from kg.langgraph import ErstwhileStore
from tests.support import ADMIN_KEY, new_name

NAMESPACES = [("users",), ("users", "Ann"), ("users", "ann"), ("users", "Ann", "notes"), ("teams", "notes")]


@pytest.fixture
def client(embedded_server):
    with kg.Client(embedded_server.url, ADMIN_KEY, space=new_name()) as made:
        yield made


def test_it_answers_as_langgraphs_own_store_does(client):
    chance, stores = random.Random(7), (ErstwhileStore(client), InMemoryStore())

    def answers(store, namespace, key, wanted):
        item, found = store.get(namespace, key), store.search(namespace[:2], filter=wanted, limit=99)
        return item and item.value, sorted(str((each.namespace, each.key, each.value)) for each in found)

    for _ in range(80):
        namespace, key, deletes = chance.choice(NAMESPACES), chance.choice(["k", "K", "a/b"]), chance.random() < 0.25
        value = {"n": chance.randrange(3), "more": {"on": chance.choice([True, None])}}
        wanted = chance.choice([None, {"n": 1}, {"n": {"$gte": 1}}, {"n": {"$ne": 0}}, {"more": {"on": True}}])
        for store in stores:
            store.delete(namespace, key) if deletes else store.put(namespace, key, value)
        assert answers(stores[0], namespace, key, wanted) == answers(stores[1], namespace, key, wanted)
    for store, namespace in ((store, namespace) for store in stores for namespace in NAMESPACES):
        store.put(namespace, "k", {})
    for asked in ({}, {"prefix": ("users", "*")}, {"suffix": ("notes",)}, {"max_depth": 1}, {"offset": 1, "limit": 2}):
        assert stores[0].list_namespaces(**asked) == stores[1].list_namespaces(**asked)


def test_a_graph_remembers_across_runs_and_a_frozen_view_sees_what_was_overwritten(client):
    class State(TypedDict):
        said: str
        recalled: list

    async def step(state: State, *, store: BaseStore):
        found = await store.asearch(("users", "ann"), query="tea")
        await store.aput(("users", "ann"), "drink", {"text": state["said"]})
        return {"recalled": [each.value["text"] for each in found]}

    graph = StateGraph(State).add_node(step).add_edge(START, "step").compile(store=ErstwhileStore(client))
    assert asyncio.run(graph.ainvoke({"said": "Green tea"}))["recalled"] == []
    earlier = ErstwhileStore(client.at())
    assert asyncio.run(graph.ainvoke({"said": "Black tea"}))["recalled"] == ["Green tea"]
    assert earlier.get(("users", "ann"), "drink").value == {"text": "Green tea"}
