"""Each editor's MCP settings. The entry is spliced into the text, so that the rest keeps its layout."""

import json
import re
import tomllib
from typing import Any, NamedTuple

from kg.errors import Invalid
from kg.repository import block

_NAME = "erstwhile"
_BY_HAND = "add the settings that `kg init` prints by hand"


class Editor(NamedTuple):
    title: str
    file: str
    key: str

    def entry(self, space: str) -> dict[str, Any]:
        typed = {} if self.file.endswith(".toml") else {"type": "stdio"}
        return typed | {"command": "kg", "args": ["mcp", "--space", space]}

    def settings(self, space: str) -> str:
        """The whole of a file that has no other server."""
        if self.file.endswith(".toml"):
            lines = (f"{name} = {json.dumps(value)}\n" for name, value in self.entry(space).items())
            return f"[{self.key}.{_NAME}]\n" + "".join(lines)
        return f'{{\n  "{self.key}": {{\n    "{_NAME}": {json.dumps(self.entry(space))}\n  }}\n}}\n'

    def put(self, content: bytes | None, space: str) -> bytes:
        if content is not None and (present := self._servers(content).get(_NAME)) is not None:
            if isinstance(present, dict) and present.get("args") == self.entry(space)["args"]:
                return content
            if self.take_out(content) == content:
                raise Invalid("", f"has its own entry {_NAME!r}; give it the arguments mcp --space {space}")
            if not self.file.endswith(".toml"):
                content = self.take_out(content)
        if self.file.endswith(".toml"):
            self._servers(merged := block.put(content, self.settings(space), block.TOML))
            return merged
        return self.settings(space).encode() if content is None else self._splice(content, space)

    def take_out(self, content: bytes | None) -> bytes | None:
        """An entry that was edited is its editor's, and stays."""
        if content is None or _NAME.encode() not in content:
            return content
        if self.file.endswith(".toml"):
            return block.take_out(content, block.TOML)
        others = dict(self._servers(content))
        match entry := others.pop(_NAME, None):
            case {"args": [_, _, str(space)]} if entry == self.entry(space):
                if content.replace(b"\r\n", b"\n") == self.settings(space).encode():
                    return None
                return self._cut(content, space, others)
        return content

    def _servers(self, content: bytes) -> dict[str, Any]:
        try:
            text = content.decode("utf-8-sig")
            whole = tomllib.loads(text) if self.file.endswith(".toml") else json.loads(text)
        except ValueError as error:
            hint = "" if self.file.endswith(".toml") else ", as happens with comments"
            raise Invalid("", f"cannot be parsed{hint} ({error}); {_BY_HAND}") from None
        if not isinstance(whole, dict) or not isinstance(servers := whole.get(self.key, {}), dict):
            raise Invalid("", f"is not an object with the servers under {self.key!r}; {_BY_HAND}")
        return servers

    def _members(self, space: str) -> tuple[bytes, bytes]:
        """The entry as a member of the servers, and the servers as a member of a file that had none."""
        inner = f'"{_NAME}": {json.dumps(self.entry(space))}'
        return f"    {inner}".encode(), f'  "{self.key}": {{{inner}}}'.encode()

    def _splice(self, content: bytes, space: str) -> bytes:
        whole, (inner, outer) = json.loads(content), self._members(space)
        wanted = whole | {self.key: whole.get(self.key, {}) | {_NAME: self.entry(space)}}
        member = (b"\r\n" if b"\r\n" in content else b"\n") + (inner if self.key in whole else outer)
        # The right brace is the one at which the result parses as it should.
        for brace in re.finditer(rb"\{(?=\s*(\})?)", content):
            merged = content[: brace.end()] + member + (b"" if brace[1] else b",") + content[brace.end() :]
            if _parsed(merged) == wanted:
                return merged
        raise Invalid("", f"has no place for the entry; {_BY_HAND}")

    def _cut(self, content: bytes, space: str, others: dict[str, Any]) -> bytes:
        wanted = json.loads(content) | {self.key: others}
        bare = {key: value for key, value in wanted.items() if key != self.key or others}
        for member in self._members(space):
            cut = re.sub(rb"\r?\n%s,?" % re.escape(member), b"", content, count=1)
            if _parsed(cut) in (wanted, bare):
                return cut
        # A formatter has been over it.
        return (json.dumps(wanted, indent=2, ensure_ascii=False) + "\n").encode()


def _parsed(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        return None


EDITORS = {
    "claude": Editor("Claude Code", ".mcp.json", "mcpServers"),
    "cursor": Editor("Cursor", ".cursor/mcp.json", "mcpServers"),
    "vscode": Editor("VS Code", ".vscode/mcp.json", "servers"),
    "codex": Editor("Codex", ".codex/config.toml", "mcp_servers"),
}
