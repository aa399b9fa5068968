"""The content blocks of Claude's messages, as both its export and its transcripts hold them."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from .items import Item, Json, Options, event
from .text_files import holds_secrets

# A bare word in a command, such as `env`, names no file, and nor does `process.env`.
_FILE_NAME = re.compile(
    r"(?<![\w.-])(?!(?:process|import\.meta)\.env)(?:[\w-]*\.|id_|(?<=[/\\])(?=credentials))[\w.-]+"
)
_NAMES_FILES = ("file_path", "path", "command", "glob")


class Blocks:
    """A tool's result names only its call, so this remembers the calls of one conversation."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._tools: dict[str | None, str] = {}
        self._on_secrets: set[str | None] = set()

    def events(self, key: str, content: str | list[Json], role: str, at: datetime) -> Iterator[Item]:
        author = self._options.author if role == "user" else "Claude"
        for number, block in enumerate([{"type": "text", "text": content}] if isinstance(content, str) else content):
            place, kind = f"{key}/{number}", block.get("type")
            if kind == "text":
                yield event(place, block.get("text") or "", role, at, True, author=author)
            elif kind in ("tool_use", "tool_result") and self._touches_secrets(block):
                self._options.left_out["tool calls and results that touch env or key files"] += 1
            elif kind == "tool_use":
                self._tools[block.get("id")] = block["name"]
                arguments = json.dumps(block.get("input"), ensure_ascii=False, default=float)
                yield event(place, f"{block['name']} {arguments}", role, at, author=author, tags=["tool call"])
            elif kind == "tool_result":
                tool = block.get("name") or self._tools.get(block.get("tool_use_id"))
                yield event(place, _text(block.get("content")), "tool", at, author=tool)
            elif kind in ("thinking", "redacted_thinking"):
                self._options.left_out["passages of reasoning"] += 1
            elif kind in ("image", "document"):
                self._options.left_out["images and binary files"] += 1

    def _touches_secrets(self, block: Json) -> bool:
        if block["type"] == "tool_result":
            return block.get("tool_use_id") in self._on_secrets
        arguments = block["input"] if isinstance(block.get("input"), dict) else {}
        named = " ".join(str(arguments.get(name, "")) for name in _NAMES_FILES)
        touches = any(map(holds_secrets, _FILE_NAME.findall(named)))
        (self._on_secrets.add if touches else self._on_secrets.discard)(block.get("id"))
        return touches


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    return (content.get("text") if isinstance(content, dict) else content) or ""
