"""Recall, one write, one message and a bulk load, each beside Graphiti's. The two take turns on one emptied Neo4j."""

import random
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import cost, doors, graphiti_peer, world
from benchmarks.doors import Fields, Rest, figure, medians, print_table, seconds
from benchmarks.scripted_model import ScriptedModel
from benchmarks.world import BATCH, BLOCK
from kg.recall.models import LocalEmbedder
from kg.recall.vector_cache import VectorCache, text_key
from kg.schemas.replies import Knowledge
from kg.settings import Settings

_ASKED_AT = datetime(2015, 6, 1, tzinfo=UTC)
_QUESTIONS, _OUR_WRITES, _THEIR_WRITES = 40, 100, 12
_RECALL, _WRITE, _MESSAGE = "As-of recall", "One write that closes a value", "A message to knowledge"
_READY = "Bulk load of 1,000, until ready vectors are stored"
_ACKNOWLEDGED, _EMBEDDED = "The same, until acknowledged", "The same, until our own model has made the vectors"
_WORDINGS = {
    "lives_in": "Where does {subject} live?",
    "works_at": "Who works at {object}?",
    "knows": "Who does {subject} know?",
    "salary": "What is the salary of {subject}?",
}


@dataclass
class Stage:
    """What both sides are given at one size, and their milliseconds."""

    size: int
    new_facts: list[Knowledge]
    questions: list[str]
    # For each question, the ids of the facts that answer it.
    answers: list[set[str]]
    # People's current homes, each to be closed by a write or a message.
    homes: list[Knowledge]
    ours: dict[str, float] = field(default_factory=dict)
    theirs: dict[str, float] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, size: int, facts: list[Knowledge], earlier: set[str]) -> "Stage":
        chance, answering = random.Random(size), dict[str, set[str]]()
        for fact in facts:
            if fact.predicate in _WORDINGS and _holds(fact):
                answering.setdefault(_WORDINGS[fact.predicate].format_map(vars(fact)), set()).add(fact.id)
        questions = chance.sample(sorted(answering), _QUESTIONS)
        new = [fact for fact in facts if fact.id not in earlier]
        homes = [fact for fact in new if fact.predicate == "lives_in" and fact.valid_to is None]
        return cls(size, new, questions, [answering[each] for each in questions], chance.sample(homes, 4 * _OUR_WRITES))

    def move(self, number: int) -> Fields:
        return {"subject": self.homes[number].subject, "predicate": "lives_in", "object": f"Port {self.size}.{number}"}

    def message(self, number: int) -> Fields:
        """In words that only a model reads."""
        move = self.move(-1 - number)
        text = f"For {move['subject']}, {move['object']} it is."
        return {"text": text, "facts": [move], "at": datetime.now(UTC).isoformat()}

    def note_answers(self, side: str, hits: list[list[str]]) -> None:
        count = sum(not answers.isdisjoint(found) for answers, found in zip(self.answers, hits, strict=True))
        self.remarks.append(f"{side} had an answer in the top 10 for {count} of {_QUESTIONS}.")


def _holds(fact: Knowledge) -> bool:
    return (fact.valid_from or _ASKED_AT) <= _ASKED_AT and (fact.valid_to is None or fact.valid_to > _ASKED_AT)


def _load(rest: Rest, sizes: list[int]) -> Iterator[tuple[float, float]]:
    """At each size, milliseconds for 1,000 claims: until they are acknowledged, and until their vectors are stored."""
    load_seconds = vector_seconds = 0.0
    doors.wait_for_vectors(rest)
    for loaded, size in zip([0, *sizes], sizes, strict=False):
        batches = list(world.batches(range(loaded // BLOCK, size // BLOCK)))
        load_seconds += sum(seconds(rest, "add_knowledge", {"claims": batch}) for batch in batches)
        vector_seconds += seconds(doors.wait_for_vectors, rest)
        yield 1e6 * load_seconds / size, 1e6 * (load_seconds + vector_seconds) / size


def _time_ours(rest: Rest, model: ScriptedModel, stage: Stage) -> None:
    def recall(number: int) -> list[str]:
        reply = rest("recall", {"query": stage.questions[number % _QUESTIONS], "valid_at": _ASKED_AT.isoformat()})
        if reply["mode"] != "hybrid":
            raise SystemExit(f"Recall did not use its vectors: {reply['notices']}")
        return [hit["id"] for hit in reply["items"]]

    def write(number: int) -> None:
        if not rest("add_knowledge", {"claims": [stage.move(number)]})["closed"]:
            raise SystemExit("The write closed nothing.")

    def tell(number: int) -> None:
        said = stage.message(number)
        model.otherwise = partial(cost.answer, [said])
        [job] = rest("add_events", {"events": [{"text": said["text"], "session": said["text"]}]})["jobs"]
        if rest("get_job", {"id": job, "wait": 60})["state"] != "done":
            raise SystemExit("The message was not read.")

    stage.note_answers("We", [recall(number) for number in range(_QUESTIONS)])
    [stage.ours[_RECALL]] = medians([recall], 2 * _QUESTIONS, _QUESTIONS)
    stage.ours[_WRITE], stage.ours[_MESSAGE] = medians([write, tell], _OUR_WRITES, _OUR_WRITES)
    if not rest("find_knowledge", {"object": stage.move(-1)["object"]})["items"]:
        raise SystemExit("The message gave no knowledge.")
    warm, fresh = [], []
    for number in range(2 * _QUESTIONS):
        warm.append(seconds(recall, number))
        # It holds at the time asked about, so the search has to take it in.
        claim = {"subject": f"Meter {stage.size}.{number}", "predicate": "status", "value": 0, "valid_from": "2010"}
        rest("add_knowledge", {"claims": [claim]})
        fresh.append(seconds(recall, number))
    ratio = statistics.median(fresh) / statistics.median(warm)
    stage.remarks.append(f"Our search straight after a write took {ratio:.2f}x a warm one.")


def _our_turn(data: Path, settings: dict[str, str], model: ScriptedModel, sizes: list[int]) -> tuple[list[Stage], str]:
    """Also gives the birth of the space, under which the folder has its vectors."""
    stages: list[Stage] = []
    with doors.served(data, settings | model.settings) as (rest, pid):
        rest("put_space", {"ingestion": {"events": 1, "daily_tokens": 10**9}})
        for size, (acknowledged, embedded) in zip(sizes, _load(rest, sizes), strict=True):
            # Graphiti gets the periods that our engine worked out, so that the same facts hold on both sides.
            facts = list(map(Knowledge.model_validate, doors.every_fact(rest)))
            stages.append(stage := Stage.of(size, facts, {fact.id for each in stages for fact in each.new_facts}))
            stage.ours |= {_ACKNOWLEDGED: acknowledged, _EMBEDDED: embedded}
            _time_ours(rest, model, stage)
            stage.remarks.append(f"Our server's peak memory was {doors.peak_bytes(pid) / 1e6:,.0f} MB.")
    with closing(Settings.from_environment(data, settings).open_store()) as store:
        birth = store.read("reads/space", space=rest.space)[0]["node"]["birth"]
    doors.empty_neo4j()
    with doors.served(data / "ready", settings | model.embedding_settings) as (rest, _):
        for stage, (_, stored) in zip(stages, _load(rest, sizes), strict=True):
            stage.ours[_READY] = stored
    return stages, birth


class _OurVectors:
    def __init__(self, data: Path, birth: str) -> None:
        self._embedder, self._birth = LocalEmbedder(Settings.embedding_model), birth
        self._cache = VectorCache(data / "vectors.sqlite", self._embedder.identity)

    def __call__(self, texts: Sequence[str]) -> dict[str, list[float]]:
        stored = self._cache.vectors([text_key(self._birth, text) for text in texts])
        found: dict[str, NDArray[np.int8]] = {}
        for text in texts:
            known = stored.get(text_key(self._birth, text))
            found[text] = np.frombuffer(known, np.int8) if known else self._embedder.embed([text])[0].vector
        return {text: (vector / np.linalg.norm(vector)).tolist() for text, vector in found.items()}


def _time_theirs(peer: graphiti_peer.Peer, model: ScriptedModel, stage: Stage, holding: set[str]) -> None:
    def tell(number: int) -> None:
        said = stage.message(number)
        model.otherwise = partial(cost.answer, [said])
        if not peer.add_episode(said["text"], datetime.now(UTC)):
            raise SystemExit("Graphiti took no fact from the message.")

    hits = [peer.search(each, _ASKED_AT) for each in stage.questions]
    if not holding.issuperset(chain(*hits)):
        raise SystemExit("Graphiti gave something that is not a fact holding at that time.")
    stage.note_answers("Graphiti", hits)
    [stage.theirs[_RECALL]] = medians([lambda n: peer.search(stage.questions[n], _ASKED_AT)], _QUESTIONS, 0)
    stage.theirs[_WRITE], stage.theirs[_MESSAGE] = medians(
        [lambda n: peer.add_triplet(stage.homes[n], stage.move(n)["object"], datetime.now(UTC)), tell], _THEIR_WRITES, 4
    )


def _their_turn(settings: Settings, model: ScriptedModel, stages: list[Stage], vectors: _OurVectors) -> None:
    taken, count, holding = 0.0, 0, set[str]()
    with graphiti_peer.opened(settings, model.settings["KG_LLM_URL"]) as peer:
        for stage in stages:
            facts = stage.new_facts
            taken += sum(peer.load(facts[first : first + BATCH], vectors) for first in range(0, len(facts), BATCH))
            count, holding = count + len(facts), holding | {fact.id for fact in facts if _holds(fact)}
            stage.theirs |= dict.fromkeys((_READY, _ACKNOWLEDGED, _EMBEDDED), 1e6 * taken / count)
            peer.expect(stage.questions, vectors)
            _time_theirs(peer, model, stage, holding)


def _both_turns(sizes: list[int]) -> list[Stage]:
    settings = doors.stores()["neo4j"]
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        doors.empty_neo4j()
        stages, birth = _our_turn(Path(folder), settings, model, sizes)
        doors.empty_neo4j()
        _their_turn(Settings.from_environment(Path(folder), settings), model, stages, _OurVectors(Path(folder), birth))
    return stages


def measure(sizes: list[int]) -> None:
    # Neo4j compiles its code only once it is hot, so a first pass is thrown away.
    _both_turns([BLOCK])
    stages = _both_turns(sizes)
    rows = [
        [
            name,
            f"{each.size:,}",
            figure(each.ours[name]),
            figure(theirs := each.theirs[name]),
            f"{theirs / each.ours[name]:.1f}x",
        ]
        for name in (_RECALL, _WRITE, _MESSAGE, _READY, _ACKNOWLEDGED, _EMBEDDED)
        for each in stages
    ]
    print("### Beside Graphiti\n")
    print_table(["", "Claims", "Ours, ms", "Graphiti, ms", "Graphiti / ours"], rows)
    for each in stages:
        print(f"At {each.size:,}:", *each.remarks, "\n")
