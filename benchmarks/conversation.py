"""A conversation with the facts that each message states, as JSON Lines. The one in `data/` is invented."""

import json
from pathlib import Path

from benchmarks.doors import Fields

INVENTED = Path(__file__).parent / "data" / "conversation.jsonl"


def read(path: Path) -> list[Fields]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def as_event(message: Fields, session: str) -> Fields:
    return {"text": message["text"], "author": message["author"], "occurred_at": message["at"], "session": session}
