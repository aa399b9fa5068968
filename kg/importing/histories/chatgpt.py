"""ChatGPT's export: each conversation is a tree of messages, of which one path is shown."""

from collections.abc import Iterator
from datetime import datetime

from .branches import path_to, placed
from .items import Item, Json, Options, event, moment, stated
from .recognition import CONVERSATIONS
from .source import Source

_REASONING = ("thoughts", "reasoning_recap")


def read(source: Source, options: Options) -> Iterator[Item]:
    for name in source.names(CONVERSATIONS, 1):
        for conversation in source.values(name):
            yield from _conversation(conversation, options)


def _conversation(conversation: Json, options: Options) -> Iterator[Item]:
    nodes: dict[str, Json] = conversation["mapping"]
    parents = {name: node.get("parent") for name, node in nodes.items()}
    times = {name: (node.get("message") or {}).get("create_time") or 0 for name, node in nodes.items()}
    leaf = conversation.get("current_node")
    shown = path_to(leaf if leaf in nodes else max(times, key=times.__getitem__, default=None), parents)
    session = f"chatgpt:{conversation.get('conversation_id') or conversation.get('id') or conversation['create_time']}"
    for name, node in nodes.items():
        if not (message := node.get("message")):
            continue
        # One with no time of its own came no earlier than those before it.
        at = moment(times[name] or max(times[each] for each in path_to(name, parents)) or conversation["create_time"])
        metadata = stated(
            title=conversation.get("title"),
            message_id=name,
            parent_id=parents[name],
            model=(message.get("metadata") or {}).get("model_slug"),
            inferred=None if times[name] else ["occurred_at"],
        )
        if item := _message(f"{name}/{times[name] or session}", message, at, options):
            yield placed(item, session, metadata, name in shown)


def _message(key: str, message: Json, at: datetime, options: Options) -> Item | None:
    content, author = message.get("content") or {}, message["author"]
    if content.get("content_type") in _REASONING:
        options.left_out["passages of reasoning"] += 1
        return None
    if not (text := _text(content, options)).strip():
        return None
    if author["role"] == "tool":
        return event(key, text, "tool", at, author=author.get("name"))
    if author["role"] == "assistant":
        is_call = message.get("recipient") not in (None, "all")
        return event(key, text, "assistant", at, not is_call and "parts" in content, author="ChatGPT")
    if author["role"] == "user" and "parts" in content:
        return event(key, text, "user", at, True, author=options.author)
    return event(key, text, "system", at)


def _text(content: Json, options: Options) -> str:
    if "parts" not in content:
        fields = ("text", "result", "user_profile", "user_instructions", "model_set_context")
        return "\n\n".join(content[name] for name in fields if content.get(name))
    # A spoken turn has its transcription in a part of its own.
    texts = [part.get("text") if isinstance(part, dict) else part for part in content["parts"] or ()]
    options.left_out["images and recordings"] += texts.count(None)
    return "\n".join(filter(None, texts))
