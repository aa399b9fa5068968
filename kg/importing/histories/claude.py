"""Claude's export: conversations with their messages in a list, in which later exports also name each one's parent."""

from collections.abc import Iterator

from .blocks import Blocks
from .branches import path_to, placed
from .items import Item, Json, Options, event, moment, stated
from .recognition import CONVERSATIONS
from .source import Source
from .text_files import holds_secrets


def read(source: Source, options: Options) -> Iterator[Item]:
    for name in source.names(CONVERSATIONS, 1):
        for conversation in source.values(name):
            yield from _conversation(conversation, options)


def _conversation(conversation: Json, options: Options) -> Iterator[Item]:
    messages, blocks, session = conversation["chat_messages"], Blocks(options), f"claude:{conversation['uuid']}"
    parents = {each["uuid"]: each.get("parent_message_uuid") for each in messages}
    shown = set(parents)
    if any(parent in parents for parent in parents.values()):
        last = max(reversed(messages), key=lambda each: moment(each["created_at"]))
        shown = path_to(conversation.get("current_leaf_message_uuid") or last["uuid"], parents)
    for message in messages:
        name = message["uuid"]
        for item in _message(message, blocks, options):
            metadata = stated(title=conversation.get("name"), message_id=name, parent_id=parents[name])
            yield placed(item, session, metadata, name in shown)


def _message(message: Json, blocks: Blocks, options: Options) -> Iterator[Item]:
    key, at = message["uuid"], moment(message["created_at"])
    role = "user" if message["sender"] == "human" else "assistant"
    yield from blocks.events(key, message.get("content") or message.get("text") or "", role, at)
    for number, attachment in enumerate(message.get("attachments") or ()):
        name, text = attachment.get("file_name") or "", attachment.get("extracted_content") or ""
        if holds_secrets(name):
            options.left_out["env and key files"] += 1
        else:
            yield event(f"{key}/attachment/{number}", text, "document", at, author=name, source_class="import")
