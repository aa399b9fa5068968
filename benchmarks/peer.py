"""Recall, one write, one message and a bulk load, each beside Graphiti's. Needs Neo4j."""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from itertools import chain, count
from pathlib import Path

import numpy as np

from benchmarks import cost, doors, graphiti_peer, world
from benchmarks.doors import Door, Fields, InProcess, Rest, medians, print_table, seconds
from benchmarks.scripted_model import ScriptedModel
from benchmarks.world import BATCH, BLOCK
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
OUR_ROUNDS = 100
WORDINGS = {
    "lives_in": "Where does {subject} live?",
    "works_at": "Who works at {object}?",
    "knows": "Who does {subject} know?",
    "salary": "What is the salary of {subject}?",
}


def vectors(engine: Engine, birth: str, texts: Sequence[str]) -> dict[str, list[float]]:
    """Unit vectors, from the server's cache where it has them."""
    cache, keys = engine.recall.vectors.cache, {text: text_key(birth, text) for text in texts}
    stored = cache.vectors(list(keys.values())) if cache else {}
    found = {}
    for text, key in keys.items():
        vector = (
            np.frombuffer(stored[key], np.int8) if key in stored else engine.recall.vectors.embed_query(text).vector
        )
        found[text] = (vector / np.linalg.norm(vector)).tolist()
    return found


def holds(fact: Knowledge, at: datetime) -> bool:
    return (fact.valid_from or at) <= at and (fact.valid_to is None or at < fact.valid_to)


def recalled(door: Door, question: str, at: datetime) -> list[str]:
    reply = door("recall", {"query": question, "limit": 10, "valid_at": at.isoformat()})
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


def _load(rest: Rest, sizes: list[int]) -> Iterator[tuple[float, float]]:
    """At each size, milliseconds for 1,000 claims: until they are acknowledged, and until their vectors are stored."""
    load_seconds = vector_seconds = 0.0
    doors.wait_for_vectors(rest)
    for loaded, size in zip([0, *sizes], sizes, strict=False):
        batches = list(world.batches(range(loaded // BLOCK, size // BLOCK)))
        load_seconds += sum(seconds(rest, "add_knowledge", {"claims": batch}) for batch in batches)
        vector_seconds += seconds(doors.wait_for_vectors, rest)
        yield 1e6 * load_seconds / size, 1e6 * (load_seconds + vector_seconds) / size


def measure(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        _measure(Path(folder), doors.stores()["neo4j"], model, sizes)


def _measure(data: Path, environment: dict[str, str], model: ScriptedModel, sizes: list[int]) -> None:
    settings, started = Settings.from_environment(data, environment), time.monotonic()
    speeds, writes, peer_loads = [], [], []
    times: dict[tuple[str, int], list[float]] = {}

    def done(step: str) -> None:
        print(f"{time.monotonic() - started:4.0f} s: {step}", file=sys.stderr, flush=True)

    with (
        doors.served(data, environment | model.settings) as (rest, pid),
        graphiti_peer.opened(settings, model.settings["KG_LLM_URL"]) as peer,
    ):
        run = Run(rest, peer)
        model.otherwise = partial(cost.answer, run.messages)
        for size, (acknowledged, embedded) in zip(sizes, _load(rest, sizes), strict=True):
            label, rounds = f"{size:,}", 40 if size <= BLOCK else 15
            done(f"{label} claims are loaded and embedded")
            # Opened only now, and on the server's folder, so that it finds every vector already made.
            with closing(open_engine(settings)) as engine:
                here = InProcess(engine, rest.space)
                recalled(here, "Wait for the model", ORDINARY)
                run.copy_to_peer(engine)
                done(f"Graphiti has the {len(run.facts):,} facts")
                speeds.append([label, *run.beside_peer(engine, rounds)])
            writes.append([label, *run.after_write()])
            times |= {(name, size): each for name, each in run.writes(32 if size <= BLOCK else 13).items()}
            peer_loads.append(1e6 * run.peer_load_seconds / len(run.facts))
            times["Bulk load of 1,000, until acknowledged", size] = [acknowledged, peer_loads[-1]]
            times["The same, until our own model has made the vectors", size] = [embedded, peer_loads[-1]]
            done("measured")
        peak = doors.peak_bytes(pid)
    # Last, since Graphiti's scans would pay for this second space.
    with doors.served(data / "ready", environment | model.embedding_settings) as (rest, _):
        for size, theirs, (_, ours) in zip(sizes, peer_loads, _load(rest, sizes), strict=True):
            times["The same, until ready vectors are stored", size] = [ours, theirs]

    others = [
        [name, f"{size:,}", f"{ours:,.1f}", f"{theirs:,.1f}", f"{theirs / ours:.1f}x"]
        for (name, size), (ours, theirs) in sorted(times.items())
    ]
    print("### Beside Graphiti\n")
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
