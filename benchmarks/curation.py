"""The curator on repeated LoCoMo turns, and its cost as a space grows: `python -m benchmarks.curation FILE`."""

import json
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import doors
from benchmarks.doors import Fields, InProcess, print_table, seconds
from benchmarks.marks import wait_for_vectors
from benchmarks.retrieval import turns
from kg.engine import Engine
from kg.settings import Settings
from kg.wiring import open_engine


def _slip(text: str, chance: random.Random) -> str:
    word = chance.choice(list(re.finditer(r"\b[a-z]{5,}\b", text)) or [None])
    at = word.start() + 2 if word else len(text)
    return text[:at] + text[at + 1 : at + 2] + text[at : at + 1] + text[at + 2 :]


_VARIATIONS: list[Callable[[str, random.Random], str]] = [
    lambda text, _: text.lower(),
    lambda text, _: text.replace(" ", "  ", 2).rstrip(".!?"),
    lambda text, _: text.replace(",", "").replace("!", "."),
    lambda text, _: text.replace("I'm", "I am").replace("It's", "It is").replace("'", "’") + " ",
    lambda text, chance: f"{chance.choice(['Note:', 'FYI,', 'By the way,'])} {text}",
    _slip,
]


def _load(engine: Engine, memories: list[Fields]) -> InProcess:
    door = InProcess(engine)
    for first in range(0, len(memories), 100):
        door("add_memories", {"memories": memories[first : first + 100]})
    wait_for_vectors(engine)
    return door


def _recall(door: InProcess, questions: list[Fields], known: set[str]) -> list[float]:
    shares = []
    for asked in questions:
        if evidence := set(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))) & known:
            hits = door.perform("recall", {"query": asked["question"], "types": ["memory"]}).items
            shares.append(len(evidence & {tag for hit in hits for tag in hit.tags}) / len(evidence))
    return shares


def duplicates(engine: Engine, samples: list[Fields]) -> None:
    chance, sizes, recalls = random.Random(8), [0, 0, 0], [list[float](), list[float]()]
    for sample in samples:
        clean = [
            {"text": f"{each['author']}: {each['text']}", "valid_from": each["occurred_at"], "tags": [each["id"]]}
            for each in turns(sample["conversation"])
        ]
        varied = [each | {"text": chance.choice(_VARIATIONS)(each["text"], chance)} for _ in range(2) for each in clean]
        spaces = _load(engine, clean), _load(engine, clean + varied)
        counts = [door("get_stats", {})["counts"]["memory"] for door in spaces]
        spaces[1]("curate", {})
        wait_for_vectors(engine)
        counts.append(spaces[1]("get_stats", {})["counts"]["memory"])
        sizes = [total + count for total, count in zip(sizes, counts, strict=True)]
        for shares, door in zip(recalls, spaces, strict=True):
            shares += _recall(door, sample["qa"], {each["tags"][0] for each in clean})
    gone = [f"{1 - (size - sizes[0]) / (2 * sizes[0]):.1%}" for size in sizes[1:]]
    headings = [
        "Memories",
        "Duplicates gone after the load",
        "and after one free pass",
        "Evidence in the top 10, clean",
        "curated",
    ]
    print_table(headings, [[f"{sizes[0]:,}", *gone, *(f"{statistics.mean(each):.1%}" for each in recalls)]])


def growth(engine: Engine, samples: list[Fields]) -> None:
    """The old memories are random runs of the conversations' words, and the new ones are real turns."""
    chance, texts = random.Random(8), [each["text"] for sample in samples for each in turns(sample["conversation"])]
    words, door, loaded, times = " ".join(texts).split(), InProcess(engine), 0, []
    chance.shuffle(texts)
    for size in (10_000, 100_000):
        while loaded < size:
            memories = [{"text": " ".join(chance.choices(words, k=12))} for _ in range(1000)]
            door("add_memories", {"memories": memories, "interpret": False})
            loaded += 1000
        # As if the curator had seen these, which is not what is timed.
        seen = {"curated_to": engine.head(door.space).recorded_at}
        engine.store.write(lambda run: run("admin/set_space", space=door.space, changes=seen))  # noqa: B023
        taken = []
        for _ in range(6):
            door("add_memories", {"memories": [{"text": texts.pop()} for _ in range(100)], "interpret": False})
            taken.append(seconds(door, "curate", {}))
        times.append(statistics.median(taken[1:]))
    print(f"After 100 new: {times[0]:.2f} s among 10,000, {times[1]:.2f} s among 100,000; {times[1] / times[0]:.2f}x")


def main() -> None:
    samples = json.loads(Path(sys.argv[1]).read_bytes())
    for measure, settings in ((duplicates, {}), (growth, doors.NO_MODEL)):
        with tempfile.TemporaryDirectory() as folder:
            engine = open_engine(Settings.from_environment(Path(folder), settings))
            try:
                measure(engine, samples)
            finally:
                engine.close()


if __name__ == "__main__":
    main()
