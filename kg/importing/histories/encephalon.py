"""Encephalon's folder: a JSON file for each record, which holds until another supersedes it."""

import json
from collections.abc import Iterator
from typing import Any

from .items import Item, Json, Options, event, memory, moment, stated
from .source import Source
from .text_files import text_of


def read(source: Source, options: Options) -> Iterator[Item]:
    # Given a repository, only its folder of records is read.
    inside = "encephalon/" if not source.is_file and any(source.names(r"encephalon/[^/]+/[^/]+\.json", 3)) else ""
    artifacts = set() if source.is_file else set(source.names(rf"{inside}_artifacts/.*"))
    for name in source.names(rf"{inside}(?:[^_/][^/]*/)?[^/]+\.json", 3):
        for record in source.values(name, ""):
            item = _memory(record)
            for path in record.get("artifacts", ()):
                if inside + path not in artifacts:
                    options.left_out["artifacts that are missing or linked"] += 1
                    continue
                with source.open(inside + path) as file:
                    text = text_of(path, file, options)
                if text and text.strip():
                    yield event(path, text, "document", item.at, author=path[-500:], source_class="import")
                    item.needs.setdefault("sources", []).append(path)
            yield item


def _memory(record: Json) -> Item:
    metadata = stated(
        source_id=record["id"],
        source=record.get("source"),
        payload=record["payload"],
        artifacts=record.get("artifacts"),
        inferred=["valid_from"],
    )
    return memory(
        record["id"],
        "\n".join(filter(None, [_text(record["payload"]) or record["subject"], record.get("searchText")])),
        moment(record["createdAt"]),
        record.get("supersedes"),
        kind=record["kind"],
        topic=record["subject"],
        confidence=record.get("confidence"),
        metadata=metadata,
    )


def _text(payload: Any) -> str:
    if not isinstance(payload, dict):
        return _plain(payload)
    rest = [f"{name}: {_plain(value)}" for name, value in payload.items() if name != "summary"]
    return "\n".join([_plain(payload["summary"]), *rest] if "summary" in payload else rest)


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=float)
