"""Contradictions in prose, with no language model: `python -m benchmarks.prose NAME FILE`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.doors import InProcess
from benchmarks.marks import Marks, report, wait_for_vectors
from kg.engine import Engine

_BEFORE, _AFTER = "2020-06", "2100"


def outcome(engine: Engine, old: str, new: str) -> str:
    """What becomes of the older of two memories, in a space of their own, as reads before and after show it."""
    door = InProcess(engine)
    door("add_memories", {"memories": [{"text": old, "valid_from": "2020"}]})
    door("add_memories", {"memories": [{"text": new, "valid_from": "2024"}]})
    before, after = (
        {item["text"]: item for item in door("find_memories", {"valid_at": time})["items"]}
        for time in (_BEFORE, _AFTER)
    )
    if old not in after:
        return "closed" if old in before and new in after else "lost"
    return "flagged" if after[old]["contested"] else "kept"


def read_pairs(path: Path) -> Iterator[list[str]]:
    return (line.split("\t") for line in path.read_text("utf-8").splitlines())


def pairs(engine: Engine, path: Path) -> Marks:
    """Lines of a label (`change` or `compatible`), an older sentence and a newer, with tabs between."""
    for label, old, new in read_pairs(path):
        found = outcome(engine, old, new)
        if label == "change":
            yield "Changes closed", found == "closed"
            yield "Changes closed or flagged", found in ("closed", "flagged")
        else:
            yield "Compatible pairs closed", found in ("closed", "lost")
            yield "Compatible pairs flagged", found == "flagged"


def mquake(engine: Engine, path: Path) -> Marks:
    """Each edit as the sentence that was true and the one that replaces it."""
    edits = (edit for case in json.loads(path.read_bytes()) for edit in case["requested_rewrite"])
    sentences = (
        tuple(
            f"{edit['prompt'].format(edit['subject'])} {edit[side]['str']}." for side in ("target_true", "target_new")
        )
        for edit in edits
    )
    for old, new in sentences:
        found = outcome(engine, old, new)
        yield "Edits closed", found == "closed"
        yield "Edits closed or flagged", found in ("closed", "flagged")


def factconsolidation(engine: Engine, folder: Path) -> Marks:
    """The facts as plain sentences, one write each, in order."""
    door = InProcess(engine)
    for sentence in re.findall(r"(?m)^\d+\. (.*)$", (folder / "context_6k.txt").read_text("utf-8")):
        door("add_memories", {"memories": [{"text": sentence}]})
    wait_for_vectors(engine)
    for asked in map(json.loads, (folder / "questions.jsonl").read_text("utf-8").splitlines()):
        hits = door("recall", {"query": asked["question"], "limit": 20})["items"]
        found = [asked["answer"].casefold() in hit["text"].casefold() for hit in hits]
        if "_sh_" in asked["source"]:
            yield "Single-hop: the current answer is first", any(found[:1])
        else:
            yield "Multi-hop: the answer is in the top 20", any(found)


if __name__ == "__main__":
    report(__doc__, pairs, mquake, factconsolidation)
