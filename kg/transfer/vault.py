"""An Obsidian vault: a note for each entity and memory. Its list of files lets the next export remove notes."""

import json
import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

from kg.errors import Invalid

Json = dict[str, Any]
_LIST = ".erstwhile-notes.json"
_FOLDERS = {"entity": "Entities", "memory": "Memories"}
# What a file system or a wiki link cannot hold in a name.
_UNNAMEABLE = re.compile(r'[\x00-\x1f\\/:*?"<>|#^\[\]%`$]')
_RESERVED = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*_\[\]<>#|$%~=]")
_LONGEST_NAME_BYTES = 120


def _text(text: str) -> str:
    """Stored text cannot link, embed or run anything."""
    return _MARKUP.sub(r"\\\g<0>", text)


def _paths(items: list[Json]) -> dict[str, str]:
    taken, paths = set(), {}
    for item in items:
        words = " ".join(_UNNAMEABLE.sub(" ", item.get("name") or item["topic"] or item["text"][:60]).split())
        name = unicodedata.normalize("NFC", words).encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore").strip(". ")
        path = f"{_FOLDERS[item['type']]}/{name}"
        if not name or _RESERVED.fullmatch(name) or path.casefold() in taken:
            path = f"{_FOLDERS[item['type']]}/{item['id']} {name}".rstrip()
        taken.add(path.casefold())
        paths[item["id"]] = path
    return paths


def notes(
    entities: list[Json], facts: list[Json], memories: list[Json], mentions: dict[str, list[str]]
) -> dict[str, str]:
    """By their paths. `mentions` has the ids of the memories that name each entity."""
    paths = _paths([*entities, *memories])
    sections: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def link(item_id: str, name: str = "") -> str:
        return f"[[{paths[item_id]}|{paths[item_id].partition('/')[2]}]]" if item_id in paths else _text(name)

    for fact in facts:
        value = (
            link(fact["object_id"], fact["object"])
            if fact["object"]
            else _text(json.dumps(fact["value"], ensure_ascii=False))
        )
        predicate = _text(fact["predicate"].replace("_", " "))
        sections[fact["subject_id"]]["Facts"].append(f"{predicate} {value} ({fact['period']})")
        if fact["object"]:
            sections[fact["object_id"]]["Named in"].append(
                f"{link(fact['subject_id'], fact['subject'])} {predicate} ({fact['period']})"
            )
    for entity_id, memory_ids in mentions.items():
        for memory_id in memory_ids:
            sections[entity_id]["Memories"].append(link(memory_id))
            sections[memory_id]["Mentions"].append(link(entity_id))

    def note(item: Json) -> str:
        shown = {name: item.get(name) for name in ("id", "kind", "aliases", "topic", "tags", "valid_from", "valid_to")}
        lines = [
            "---",
            *(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in shown.items() if value),
            "---",
            "",
        ]
        lines.append(f"# {_text(item['name'])}" if "name" in item else _text(item["text"]))
        for heading, entries in sections[item["id"]].items():
            lines += ["", f"## {heading}", "", *(f"- {each}" for each in entries)]
        return "\n".join(lines) + "\n"

    return {f"{paths[item['id']]}.md": note(item) for item in (*entities, *memories)}


def write(folder: Path, wanted: dict[str, str]) -> None:
    """Notes that the vault's owner made are never touched."""
    listing = folder / _LIST
    listed = json.loads(listing.read_bytes()) if listing.exists() else []
    ours = {each for each in listed if Path(each).parent.as_posix() in _FOLDERS.values()}
    folded = {each.casefold() for each in ours}
    if theirs := next((each for each in wanted if each.casefold() not in folded and (folder / each).exists()), None):
        raise Invalid(str(folder / theirs), "was not written by an export; move it, or export to another folder")
    for name in _FOLDERS.values():
        (folder / name).mkdir(parents=True, exist_ok=True, mode=0o700)
    # First all of them, so that an export that is interrupted leaves no note unlisted.
    listing.write_text(json.dumps(sorted(ours | wanted.keys())), encoding="utf-8")
    for path in ours - wanted.keys():
        (folder / path).unlink(missing_ok=True)
    for path, text in wanted.items():
        (folder / path).write_text(text, encoding="utf-8")
    listing.write_text(json.dumps(sorted(wanted)), encoding="utf-8")
