"""Real server processes, with writers and readers at once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from itertools import count, pairwise

import httpx

from tests.support import ADMIN_KEY, Server, claim

WRITERS, ROUNDS, GAUGES = 4, 25, 8


def reading(number, year=None):
    """One change that gives every gauge the same value, so that part of it would show."""
    return {"claims": [claim(f"Gauge {gauge}", "status", None, year, value=number) for gauge in range(GAUGES)]}


def test_writers_of_one_slot_lose_nothing_and_a_reader_never_sees_part_of_a_change(store_environment, tmp_path):
    with ExitStack() as stack:
        # Any number of processes share a Neo4j; one owns an embedded store.
        servers = [
            stack.enter_context(Server(tmp_path / str(n), store_environment))
            for n in range(2 if store_environment else 1)
        ]
        name = servers[0].space().space
        clients = [servers[n % len(servers)].client(ADMIN_KEY, f"/v1/spaces/{name}") for n in range(WRITERS)]
        finished = threading.Event()

        def write(writer):
            replies = []
            for round_ in range(ROUNDS):
                number = round_ * WRITERS + writer
                replies.append(
                    clients[writer]
                    .post("/knowledge", json=reading(number, str(1900 + number)))
                    .raise_for_status()
                    .json()
                )
                known_at = (
                    clients[writer - 1].get("/knowledge", params={"limit": 1, "valid_at": "1000"}).json()["known_at"]
                )
                assert datetime.fromisoformat(known_at) >= datetime.fromisoformat(replies[-1]["change"]["recorded_at"])
            return replies

        def read(client):
            pages = []
            while not finished.is_set():
                for query in ({}, {"subject": "Gauge 7"}):
                    pages.append((query, client.get("/knowledge", params=query).raise_for_status().json()))
            return pages

        with ThreadPoolExecutor(WRITERS + 2) as pool:
            readers = [pool.submit(read, client) for client in clients[:2]]
            try:
                replies = [reply for some in pool.map(write, range(WRITERS)) for reply in some]
            finally:
                finished.set()
        total = WRITERS * ROUNDS
        assert sorted(reply["change"]["seq"] for reply in replies) == list(range(1, total + 1))
        for gauge in range(GAUGES):
            timeline = clients[0].get("/timeline", params={"subject": f"Gauge {gauge}", "limit": 1000}).json()["items"]
            assert [item["value"] for item in timeline] == list(range(total))
            assert all(earlier["valid_to"] == later["valid_from"] for earlier, later in pairwise(timeline))

        seen = [(query, page) for reader in readers for query, page in reader.result() if page["known_at"] > "1"]
        assert len({page["known_at"] for _, page in seen}) > 5
        for query, page in seen:
            assert len(page["items"]) == (1 if query else GAUGES)
            assert len({item["value"] for item in page["items"]}) == 1
        for query, page in seen[:: len(seen) // 100 + 1]:
            pinned = query | {"valid_at": page["valid_at"], "known_at": page["known_at"]}
            assert clients[1].get("/knowledge", params=pinned).json() == page


def test_a_killed_server_keeps_every_change_that_it_acknowledged_and_no_part_of_another(tmp_path):
    acknowledged = 0
    for _ in range(3):
        with Server(tmp_path, {}) as server:
            space = server.space("gauges")
            stored = server.http.get("/v1/spaces/gauges").json()["seq"]
            assert stored in (acknowledged, acknowledged + 1)
            assert [item["value"] for item in space.get("/knowledge").json()["items"]] == (
                [stored] * GAUGES if stored else []
            )
            try:
                for number in count(stored + 1):
                    acknowledged = space.post("/knowledge", json=reading(number)).json()["change"]["seq"]
                    if number == stored + 20:
                        threading.Timer(0.05, server.process.kill).start()
            except httpx.TransportError:
                assert acknowledged >= stored + 20
