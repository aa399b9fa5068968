"""The content blocks of Claude's messages, as both its export and its transcripts hold them."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from .items import Item, Json, Options, event

_ENV_FILE = re.compile(r"(?<![\w$)\]])\.env(?:rc)?\b|/[\w.-]+\.env(?![\w.])")
_NAMES_FILES = ("file_path", "path", "command", "glob")


class Blocks:
    """A tool's result names only its call, so this remembers the calls of one conversation."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._tools: dict[str | None, str] = {}
        self._on_env_files: set[str | None] = set()

    def events(self, key: str, content: str | list[Json], role: str, at: datetime) -> Iterator[Item]:
        author = self._options.author if role == "user" else "Claude"
        for number, block in enumerate([{"type": "text", "text": content}] if isinstance(content, str) else content):
            place, kind = f"{key}/{number}", block.get("type")
            if kind == "text":
                yield event(place, block.get("text") or "", role, at, True, author=author)
            elif kind in ("tool_use", "tool_result") and self._touches_env_file(block):
                self._options.left_out["tool calls and results that touch env files"] += 1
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

    def _touches_env_file(self, block: Json) -> bool:
        if block["type"] == "tool_result":
            return block.get("tool_use_id") in self._on_env_files
        arguments = block["input"] if isinstance(block.get("input"), dict) else {}
        touches = any(_ENV_FILE.search(str(arguments.get(name, ""))) for name in _NAMES_FILES)
        (self._on_env_files.add if touches else self._on_env_files.discard)(block.get("id"))
        return touches


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    return (content.get("text") if isinstance(content, dict) else content) or ""
