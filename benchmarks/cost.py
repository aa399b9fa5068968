"""What a conversation costs in model calls and input tokens, beside Graphiti's `add_episode`. Needs Neo4j.

Both call one scripted endpoint, which gives each, in its own format, the facts that the messages are labelled with.
"""

import asyncio
import json
import logging
import re
import tempfile
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import conversation, doors, graphiti_peer
from benchmarks.doors import Fields, InProcess, print_table
from benchmarks.scripted_model import ScriptedModel
from kg.settings import Settings
from kg.tokens import count_tokens
from kg.wiring import open_engine


def _ours(messages: list[Fields], prompt: str) -> Fields:
    shown = [json.loads(line) for line in prompt.splitlines() if line.startswith('{"message"')]
    facts = {message["text"]: message["facts"] for message in messages}
    claims = [
        fact | {"message": each["message"], "quote": each["text"]} for each in shown for fact in facts[each["text"]]
    ]
    return {"claims": claims, "memories": [{"text": shown[0]["text"], "messages": [1]}]}


def _theirs(messages: list[Fields], schema: str, prompt: str) -> Fields:
    current = re.search(r"<CURRENT.MESSAGE>(.*?)</CURRENT", prompt, re.DOTALL)
    message: Fields = next((each for each in messages if current and each["text"] in current[1]), {"facts": []})
    names = dict.fromkeys(fact[end] for fact in message["facts"] for end in ("subject", "object"))
    edges = [
        {
            "source_entity_name": fact["subject"],
            "target_entity_name": fact["object"],
            "relation_type": fact["predicate"].upper(),
            "fact": f"{fact['subject']} {fact['predicate']} {fact['object']}",
            "valid_at": message["at"],
        }
        for fact in message["facts"]
    ]
    # Its further questions get the answer that leads to no more of them.
    answers: dict[str, Fields] = {
        "ExtractedEntities": {"extracted_entities": [{"name": name, "entity_type_id": 0} for name in names]},
        "ExtractedEdges": {"edges": edges},
        "NodeResolutions": {"entity_resolutions": []},
        "EdgeDuplicate": {"duplicate_facts": [], "contradicted_facts": []},
        "SummarizedEntities": {"summaries": []},
    }
    return answers[schema]


def answer(messages: list[Fields], request: Any) -> Fields:
    """Either system's question, answered from the messages' labelled facts."""
    schema, prompt = request["response_format"]["json_schema"]["name"], request["messages"][-1]["content"]
    return _ours(messages, prompt) if schema == "Extraction" else _theirs(messages, schema, prompt)


def _spent(model: ScriptedModel) -> tuple[int, int]:
    """Input counts the messages and the schema."""
    requests, model.requests = model.requests, []
    texts = (
        [*(each["content"] for each in request["messages"]), json.dumps(request["response_format"])]
        for request in requests
    )
    return len(requests), sum(count_tokens(text) for some in texts for text in some)


def main() -> None:
    logging.getLogger("neo4j").setLevel(logging.ERROR)
    messages, neo4j = conversation.read(conversation.INVENTED), doors.stores()["neo4j"]

    with ScriptedModel() as model, tempfile.TemporaryDirectory() as folder:
        model.otherwise = partial(answer, messages)
        settings = Settings.from_environment(Path(folder), neo4j | model.settings | doors.NO_MODEL)
        engine = open_engine(settings)
        try:
            door = InProcess(engine)
            for message in messages:
                door("add_events", {"events": [conversation.as_event(message, "chat")]})
            door("extract", {"wait": 60})
            our_facts = len(door("get_timeline", {})["items"])
        finally:
            engine.close()
        ours = _spent(model)
        with asyncio.Runner() as runner:
            peer = graphiti_peer.Peer(settings, runner, model.settings["KG_LLM_URL"])
            said = ((f"{each['author']}: {each['text']}", datetime.fromisoformat(each["at"])) for each in messages)
            their_facts = sum(peer.add_episode(text, at) for text, at in said)
            peer.close()
        theirs = _spent(model)
    rows = [
        [name, f"{own:,}", f"{other:,}", f"{own / other:.1%}"]
        for name, own, other in zip(
            ("Model calls", "Input tokens", "Facts stored"), (*ours, our_facts), (*theirs, their_facts), strict=True
        )
    ]
    print_table([f"{len(messages)} messages", "Erstwhile", "Graphiti", "Share"], rows)


if __name__ == "__main__":
    main()
