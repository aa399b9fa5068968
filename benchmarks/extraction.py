"""Scores the model at KG_LLM_URL on a labelled conversation: `python -m benchmarks.extraction extraction FILE`.

Each day's messages are one session. With no model set, it scores the rules alone.
"""

from pathlib import Path

from benchmarks import conversation
from benchmarks.doors import Fields, InProcess
from benchmarks.marks import Marks, report
from kg.engine import Engine
from kg.names import fold_name
from kg.predicates import built_in


def _triple(item: Fields) -> tuple[str, str, str]:
    meaning = built_in(item["predicate"])
    return (
        fold_name(item["subject"]),
        meaning.stands_for or meaning.name,
        fold_name(str(item["object"] or item["value"])),
    )


def extraction(engine: Engine, path: Path) -> Marks:
    door, messages = InProcess(engine), conversation.read(path)
    door("put_space", {"ingestion": {"seconds": 86_400}})
    event_ids = []
    for day in sorted({message["at"][:10] for message in messages}):
        events = [conversation.as_event(message, day) for message in messages if message["at"].startswith(day)]
        event_ids += door("add_events", {"events": events})["ids"]
        for job in door("extract", {"session": day})["items"]:
            while job["state"] in ("waiting", "running"):
                job = door("get_job", {"id": job["id"], "wait": 60})
            yield "Jobs done", job["state"] == "done"
    versions = door("get_timeline", {"limit": 1000})["items"]
    for message, event_id in zip(messages, event_ids, strict=True):
        nodes = door("get_lineage", {"id": event_id, "direction": "derived", "depth": 1})["nodes"]
        claims = [node for node in nodes if node["type"] == "claim" and node["about"] == "knowledge"]
        stated = {_triple(fact): fact for fact in message["facts"]}
        counting = {_triple(each): each for each in claims if each["status"] == "live" and each["mode"] == "observe"}
        for triple, fact in stated.items():
            yield "Stated facts found, with a quote", triple in counting
            if triple in counting and "valid_from" in fact:
                yield (
                    "Their stated dates right",
                    counting[triple]["period"] in (f"since {fact['valid_from'][:n]}" for n in (4, 10)),
                )
        yield from (("Claims that count and are labelled facts", triple in stated) for triple in counting)
        yield from (("Claims held for review", each["status"] == "held") for each in claims)
        if "closes" in message:
            yield "Closures made", any(each["object"] == message["closes"] and each["valid_to"] for each in versions)


if __name__ == "__main__":
    report(__doc__, extraction, settings=("KG_LLM_",))
