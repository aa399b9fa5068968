"""Retrieval quality on public data sets, with default settings: `python -m benchmarks.retrieval NAME FILE`."""

import json
import lzma
import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from benchmarks.doors import Fields, InProcess
from benchmarks.marks import Marks, report, wait_for_vectors
from kg.engine import Engine
from kg.recall import ranking


def _load(engine: Engine, space: str, operation: str, field: str, items: list[Fields]) -> InProcess:
    door = InProcess(engine, space)
    for first in range(0, len(items), 1000):
        door(operation, {field: items[first : first + 1000], "idempotency_key": f"batch {first}"})
    return door


def _iso(text: str, form: str) -> str:
    return datetime.strptime(text, form).replace(tzinfo=UTC).isoformat()


def _session_marks(hits: list[Fields], wanted: set[str]) -> Marks:
    sessions = list(dict.fromkeys(hit["session"] for hit in hits if hit["type"] == "event"))
    yield "An evidence session in the top 5", bool(wanted.intersection(sessions[:5]))
    yield "An evidence session first", bool(wanted.intersection(sessions[:1]))


def turns(conversation: Fields) -> list[Fields]:
    return [
        {
            "id": turn["dia_id"],
            "text": " ".join(filter(None, [turn["text"], turn.get("blip_caption")])),
            "author": turn["speaker"],
            "session": session,
            "occurred_at": _iso(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y"),
        }
        for session in conversation
        if re.fullmatch(r"session_\d+", session)
        for turn in conversation[session]
    ]


def locomo(engine: Engine, path: Path, rerank: bool = False) -> Marks:
    """The dialogue and its image captions. Every question that has evidence counts, of all five categories."""
    for number, sample in enumerate(json.loads(path.read_bytes())):
        events = turns(sample["conversation"])
        door, session_of = (
            _load(engine, f"locomo-{number}", "add_events", "events", events),
            {e["id"]: e["session"] for e in events},
        )
        wait_for_vectors(engine)
        for asked in sample["qa"]:
            if evidence := set(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))) & session_of.keys():
                hits = door("recall", {"query": asked["question"], "limit": 50, "rerank": rerank})["items"]
                found = evidence.intersection(hit["id"] for hit in hits[:10])
                yield "Evidence turns in the top 10, mean over questions", len(found) / len(evidence)
                yield from (("Evidence turns in the top 10, pooled", each in found) for each in evidence)
                yield from _session_marks(hits, {session_of[each] for each in evidence})


def reranked(engine: Engine, path: Path) -> Marks:
    """LoCoMo again, with the cross-encoder that KG_RERANK_MODEL names."""
    if not engine.recall.reranker():
        raise SystemExit("The cross-encoder cannot be had.")
    return locomo(engine, path, rerank=True)


def agreement(engine: Engine, path: Path) -> Marks:
    """How much of the top 10 stays when every turn is compared token by token, with all of LoCoMo in one space."""
    samples = json.loads(path.read_bytes())
    events: list[Fields] = [
        each | {"id": None, "session": f"{number} {each['session']}"}
        for number, sample in enumerate(samples)
        for each in turns(sample["conversation"])
    ]
    door, times = (
        _load(engine, "agreement", "add_events", "events", events),
        sorted(each["occurred_at"] for each in events),
    )
    wait_for_vectors(engine)
    for valid_at in (times[-1], times[len(times) // 100]):
        kept = sum(each <= valid_at for each in times) / len(times)
        for asked in (each for sample in samples for each in sample["qa"][::5]):
            request = {"query": asked["question"], "valid_at": valid_at, "types": ["event"]}
            found = {hit["id"] for hit in door("recall", request)["items"]}
            with patch.object(ranking, "SHORTLIST", 2 * len(events)):
                exact = door("recall", request)["items"]
            yield from (
                (f"Exact top 10 found, with {kept:.1%} of the turns admitted", hit["id"] in found) for hit in exact
            )


def longmemeval(engine: Engine, path: Path) -> Marks:
    """Every turn of both roles. Sessions are numbered afresh, since the set's own ids give the answer away."""
    cases = []
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as file:
        for number, case in enumerate(map(json.loads, file)):
            dates = [_iso(each, "%Y/%m/%d (%a) %H:%M") for each in (*case["haystack_dates"], case["question_date"])]
            events = [
                {"text": turn["content"], "role": turn["role"], "session": str(place), "occurred_at": dates[place]}
                for place, session in enumerate(case["haystack_sessions"])
                for turn in session
            ]
            wanted = {
                str(place)
                for place, each in enumerate(case["haystack_session_ids"])
                if each in case["answer_session_ids"]
            }
            door = _load(engine, f"longmemeval-{number}", "add_events", "events", events)
            cases.append((door, {"query": case["question"], "reference_time": dates[-1], "limit": 100}, wanted))
    wait_for_vectors(engine)
    for door, request, wanted in cases:
        yield from _session_marks(door("recall", request)["items"], wanted)


def mquake(engine: Engine, path: Path) -> Marks:
    """All cases in one space: the original facts from 2020, and then the edits from 2024."""
    cases = json.loads(path.read_bytes())

    def claims(key: str, since: str) -> list[Fields]:
        triples = dict.fromkeys(tuple(triple) for case in cases for triple in case["orig"][key])
        return [
            {"subject": s, "predicate": p, "object": o, "valid_from": since, "cardinality": "one"}
            for s, p, o in triples
        ]

    before, after = claims("triples_labeled", "2020"), claims("new_triples_labeled", "2024")
    door = _load(engine, "mquake", "add_knowledge", "claims", before)
    known_before = door("find_changes", {"after": (len(before) - 1) // 1000, "limit": 1})["items"][0]["recorded_at"]
    for first in range(0, len(after), 1000):
        door("add_knowledge", {"claims": after[first : first + 1000], "idempotency_key": f"edits {first}"})
    wait_for_vectors(engine)
    for key, said, known_at, label in (
        ("new_triples_labeled", after, None, "now"),
        ("triples_labeled", before, known_before, "as known before the edits"),
    ):
        values = defaultdict(set)
        for each in said:
            values[each["subject"].casefold(), each["predicate"]].add(each["object"])
        for case in cases:
            chain = case["orig"][key]
            clashes = any(len(values[subject.casefold(), predicate]) > 1 for subject, predicate, _ in chain)
            yield f"Cases whose facts do not clash, {label}", not clashes
            if not clashes:
                entity = chain[0][0]
                for _, predicate, _ in chain:
                    found = door("find_knowledge", {"subject": entity, "predicate": predicate, "known_at": known_at})[
                        "items"
                    ]
                    entity = found[0]["object"] if len(found) == 1 else "nothing"
                yield (
                    f"Of those, right by four hops of traversal, {label}",
                    entity.casefold() == chain[-1][2].casefold(),
                )
    for case in cases:
        subject, _, answer = case["orig"]["new_triples_labeled"][-1]
        for question in case["questions"]:
            hits = door("recall", {"query": question, "limit": 20})["items"]
            yield (
                "The last hop in recall's top 20",
                any((hit.get("subject"), hit.get("object")) == (subject, answer) for hit in hits),
            )


if __name__ == "__main__":
    report(__doc__, locomo, reranked, agreement, longmemeval, mquake, settings=("KG_RERANK_MODEL",))
