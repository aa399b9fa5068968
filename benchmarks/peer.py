"""Recall, one write, one message and a bulk load, each beside Graphiti's. Needs Neo4j."""

import argparse
import logging
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from http.client import HTTPConnection
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
import orjson

from benchmarks import cost, doors, graphiti_peer
from benchmarks.core import BLOCK, Door, block
from benchmarks.doors import Fields, InProcess, Rest, medians, print_table, seconds
from benchmarks.scripted_model import ScriptedModel
from kg.engine import ADMIN, Call, Engine
from kg.reading import items
from kg.reading.snapshot import Snapshot
from kg.recall.index import KNOWLEDGE
from kg.recall.vector_cache import text_key
from kg.schemas.recall import RecallRequest
from kg.schemas.replies import Knowledge
from kg.settings import Settings
from kg.wiring import open_engine

ORDINARY = datetime(2015, 6, 1, tzinfo=UTC)
BATCH = 1000
OUR_ROUNDS = 100
STALL_SECONDS = 120
WORDINGS = {
    "lives_in": "Where does {subject} live?",
    "works_at": "Who works at {object}?",
    "knows": "Who does {subject} know?",
    "salary": "What is the salary of {subject}?",
}


def wait_for_vectors(rest: Rest) -> None:
    last, moved_at = None, time.monotonic()
    while time.monotonic() - moved_at < STALL_SECONDS:
        with closing(HTTPConnection("127.0.0.1", rest.port)) as connection:
            connection.request("GET", "/healthz")
            health = orjson.loads(connection.getresponse().read())
        if health["embeddings"] == "ready" and not health["pending_vectors"]:
            return
        if health != last:
            last, moved_at = health, time.monotonic()
        time.sleep(0.5)
    raise SystemExit(f"The server has stopped making vectors: {last}")


def vectors(engine: Engine, birth: str, texts: Sequence[str]) -> dict[str, list[float]]:
    """Unit vectors, from the server's cache where it has them."""
    cache, keys = engine.recall.cache, {text: text_key(birth, text) for text in texts}
    stored = cache.vectors(list(keys.values())) if cache else {}
    found = {}
    for text, key in keys.items():
        vector = np.frombuffer(stored[key], np.int8) if key in stored else engine.recall.embed_query(text).vector
        found[text] = (vector / np.linalg.norm(vector)).tolist()
    return found


def holds(fact: Knowledge, at: datetime) -> bool:
    return (fact.valid_from or at) <= at and (fact.valid_to is None or at < fact.valid_to)


def recalled(door: Door, question: str, at: datetime) -> list[str]:
    reply = door.json("recall", {"query": question, "limit": 10, "valid_at": at.isoformat()})
    if reply["mode"] != "hybrid":
        raise SystemExit(f"Recall did not use its vectors: {reply['notices']}")
    return [hit["id"] for hit in reply["items"]]


class Run:
    def __init__(self, rest: Rest, peer: graphiti_peer.Peer) -> None:
        self.rest, self.peer = rest, peer
        self.facts: dict[str, Knowledge] = {}
        self._meters = count()
        self.messages: list[Fields] = []
        self.peer_load_seconds = 0.0

    def copy_to_peer(self, engine: Engine) -> None:
        """Graphiti gets the periods that our engine worked out, so that the same facts hold on both sides."""
        snapshot = Snapshot(Call(engine, ADMIN, self.rest.space), RecallRequest(query="all"))
        index = engine.recall.index(snapshot.head)
        believed = (index.entries["type"] == KNOWLEDGE) & (index.entries["recorded_to"] > snapshot.known_at)
        new = [index.ids[entry] for entry in np.flatnonzero(believed) if index.ids[entry] not in self.facts]
        for first in range(0, len(new), BATCH):
            found = items.fetch_in(snapshot, new[first : first + BATCH])
            facts = [each for each in found.values() if isinstance(each, Knowledge)]
            self.peer_load_seconds += self.peer.load(facts, partial(vectors, engine, index.birth))
            self.facts |= {fact.id: fact for fact in facts}

    def questions(self, at: datetime, most: int) -> list[tuple[str, str]]:
        """Each with the id of a fact that answers it at that time."""
        held = [fact for fact in self.facts.values() if fact.predicate in WORDINGS and holds(fact, at)]
        chosen = random.Random(len(held)).sample(held, min(most, len(held)))
        return [(WORDINGS[fact.predicate].format_map(vars(fact)), fact.id) for fact in chosen]

    def beside_peer(self, engine: Engine, rounds: int) -> list[str]:
        questions, answers = zip(*self.questions(ORDINARY, rounds), strict=True)
        self.peer.expect(questions, partial(vectors, engine, ""))
        # Untimed: this caches our query vectors and warms both sides.
        ours = [recalled(self.rest, each, ORDINARY) for each in questions]
        theirs = [self.peer.search(each, ORDINARY) for each in questions]
        if not all(each in self.facts and holds(self.facts[each], ORDINARY) for each in chain(*theirs)):
            raise SystemExit("Graphiti gave something that is not a fact holding at that time.")
        our_ms, their_ms = medians(
            [lambda n: recalled(self.rest, questions[n], ORDINARY), lambda n: self.peer.search(questions[n], ORDINARY)],
            len(questions),
            0,
        )
        answered = [sum(map(list.__contains__, side, answers)) for side in (ours, theirs)]
        return [
            f"{our_ms:.1f}",
            f"{their_ms:.1f}",
            f"{their_ms / our_ms:.1f}x",
            f"{answered[0]} and {answered[1]} of {len(questions)}",
            "yes" if self.peer.scans_nodes(questions[0], ORDINARY) else "no",
        ]

    def writes(self, rounds: int) -> dict[str, list[float]]:
        """Medians in milliseconds, ours and then Graphiti's. Each moves somebody to a new town."""
        homes = [fact for fact in self.facts.values() if fact.predicate == "lives_in" and fact.valid_to is None]
        total, at, mark = OUR_ROUNDS + rounds, datetime.now(UTC), len(self.facts)
        homes = random.Random(0).sample(homes, 2 * total)
        facts = [
            {"subject": home.subject, "predicate": "lives_in", "object": f"Port {mark}.{n}"}
            for n, home in enumerate(homes)
        ]
        # Words that only a model reads.
        said: list[Fields] = [
            {"text": f"For {each['subject']}, {each['object']} it is.", "facts": [each], "at": at.isoformat()}
            for each in facts[total:]
        ]
        self.messages += said

        def write(n: int) -> None:
            if not self.rest("add_knowledge", {"claims": [facts[n]]})["closed"]:
                raise SystemExit("The write closed nothing.")

        def tell(n: int) -> None:
            [job] = self.rest("add_events", {"events": [{"text": said[n]["text"], "session": f"{mark}.{n}"}]})["jobs"]
            if self.rest("get_job", {"id": job, "wait": 60})["state"] != "done":
                raise SystemExit("The message was not read.")

        self.rest("put_space", {"ingestion": {"events": 1}})
        # Neo4j compiles our many short queries only once they are hot. Graphiti's time is in its scans.
        for n in range(rounds, total):
            write(n)
            tell(n)
        times = {
            "One write that closes a value": medians(
                [write, lambda n: self.peer.add_triplet(homes[n], facts[n]["object"], at)], rounds - 2, 2
            ),
            "A message to knowledge": medians(
                [tell, lambda n: self.peer.add_episode(said[n]["text"], at)], rounds - 2, 2
            ),
        }
        if not self.rest("find_knowledge", {"object": facts[-1]["object"]})["items"]:
            raise SystemExit("The message gave no knowledge.")
        return times

    def after_write(self) -> list[str]:
        warm, fresh = [], []
        for question, _ in self.questions(ORDINARY, OUR_ROUNDS):
            recalled(self.rest, question, ORDINARY)
            warm.append(seconds(recalled, self.rest, question, ORDINARY))
            # It holds at the time asked about, so the search has to take it in.
            claim = {"subject": f"Meter {next(self._meters)}", "predicate": "status", "value": 0, "valid_from": "2010"}
            self.rest("add_knowledge", {"claims": [claim]})
            fresh.append(seconds(recalled, self.rest, question, ORDINARY))
        warm_ms, fresh_ms = (1000 * statistics.median(each) for each in (warm, fresh))
        return [f"{warm_ms:.1f}", f"{fresh_ms:.1f}", f"{fresh_ms / warm_ms:.2f}x"]


def measure(data: Path, environment: dict[str, str], sizes: list[int]) -> None:
    settings, started = Settings.from_environment(data, environment), time.monotonic()
    batches, loaded = chain.from_iterable(map(block, count())), 0
    speeds, writes, others = [], [], []

    def done(step: str) -> None:
        print(f"{time.monotonic() - started:4.0f} s: {step}", file=sys.stderr, flush=True)

    with (
        ScriptedModel() as model,
        doors.served(data, environment | model.settings) as (rest, pid),
        graphiti_peer.opened(settings, model.settings["KG_LLM_URL"]) as peer,
    ):
        run, load_seconds, vector_seconds = Run(rest, peer), 0.0, 0.0
        model.otherwise = partial(cost.answer, run.messages)
        for size in sizes:
            for batch in islice(batches, (size - loaded) // BATCH):
                load_seconds += seconds(rest, "add_knowledge", {"claims": batch})
            loaded, label, rounds = size, f"{size:,}", 40 if size <= BLOCK else 15
            vector_seconds += seconds(wait_for_vectors, rest)
            done(f"{label} claims are loaded and embedded")
            # Opened only now, and on the server's folder, so that it finds every vector already made.
            with closing(open_engine(settings)) as engine:
                here = InProcess(engine, rest.space)
                recalled(here, "Wait for the model", ORDINARY)
                run.copy_to_peer(engine)
                done(f"Graphiti has the {len(run.facts):,} facts")
                speeds.append([label, *run.beside_peer(engine, rounds)])
            writes.append([label, *run.after_write()])
            times = run.writes(17 if size <= BLOCK else 9)
            for name, taken in (
                ("Bulk load", load_seconds),
                ("The same, and computing our vectors", load_seconds + vector_seconds),
            ):
                times[f"{name}, per 1,000"] = [1e6 * taken / size, 1e6 * run.peer_load_seconds / len(run.facts)]
            others += [
                [name, label, f"{ours:,.1f}", f"{theirs:,.1f}", f"{theirs / ours:.1f}x"]
                for name, (ours, theirs) in times.items()
            ]
            done("measured")
        peak = doors.peak_bytes(pid)

    print_table(
        [
            "Claims",
            "As-of recall by REST, ms",
            "Graphiti in process, ms",
            "Graphiti / ours",
            "Answer in the top 10, ours and Graphiti's",
            "Graphiti's plans scan our nodes",
        ],
        speeds,
    )
    print_table(["", "Claims", "By REST, ms", "Graphiti in process, ms", "Graphiti / ours"], others)
    print_table(["Claims", "Warm search, ms", "Straight after a write, ms", "Ratio"], writes)
    print(f"The server's peak memory was {peak / 1e6:,.0f} MB.")


def main() -> None:
    logging.getLogger("neo4j").setLevel(logging.ERROR)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    sizes = sorted(set(parser.parse_args().sizes))
    # The rest of a block would close facts that Graphiti has already been given.
    if sizes[0] < BATCH or sizes[-1] % BATCH or any(size % BLOCK for size in sizes[:-1]):
        parser.error("--sizes takes multiples of 10,000; the largest may be a multiple of 1,000")
    if "neo4j" not in doors.stores():
        parser.error("set KG_TEST_NEO4J_URI and KG_TEST_NEO4J_PASSWORD to a throwaway Neo4j")
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), doors.stores()["neo4j"], sizes)


if __name__ == "__main__":
    main()
