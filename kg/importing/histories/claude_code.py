"""Claude Code's transcripts: a file of JSON lines for each session and subagent."""

import json
import re
from collections.abc import Iterator

from .blocks import Blocks
from .items import Item, Json, Options, moment, stated
from .source import Source

# The program puts these in the user's turn, but the user did not say them.
_OUTPUT = re.compile(r"\s*<(?:local-command-std|bash-std|task-notification)")
_INSERTED = re.compile(r"\s*(?:<(?:command-|local-command|bash-input|system-reminder|ide_)|\[Request interrupted)")


def read(source: Source, options: Options) -> Iterator[Item]:
    for name in source.names(r".*\.jsonl"):
        blocks = Blocks(options)
        with source.open(name) as file:
            for line in filter(bytes.strip, file):
                try:
                    entry = json.loads(line)
                except ValueError:
                    # A session that is running, or was killed, ends in half a line.
                    options.left_out["lines that are not JSON"] += 1
                    continue
                if entry.get("type") in ("user", "assistant") and not entry.get("isMeta"):
                    yield from _entry(entry, blocks)


def _entry(entry: Json, blocks: Blocks) -> Iterator[Item]:
    message, is_subagent = entry["message"], entry.get("isSidechain")
    session = f"claude-code:{entry['sessionId']}" + (f"/{entry.get('agentId', 'agent')}" if is_subagent else "")
    metadata = stated(
        message_id=entry["uuid"], folder=entry.get("cwd"), branch=entry.get("gitBranch"), model=message.get("model")
    )
    # A resumed session repeats earlier entries under their own uuids, so those alone are the key.
    for item in blocks.events(entry["uuid"], message["content"], entry["type"], moment(entry["timestamp"])):
        item.body |= {"session": session, "metadata": metadata}
        text = item.body.get("text", "")
        is_users = item.body["role"] == "user"
        if is_users and _OUTPUT.match(text):
            item.body |= {"role": "tool", "author": "Claude Code"}
            item.interpret = False
        elif is_users and (is_subagent or entry.get("isCompactSummary") or _INSERTED.match(text)):
            item.body |= {"role": "system", "author": "Claude Code"}
            item.interpret = False
        yield item
