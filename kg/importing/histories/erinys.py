"""An ERINYS database: observations with valid periods, their links, prompts and sessions, in SQLite."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from kg.errors import Invalid

from .items import Item, Options, digest, ending, event, memory, moment, stated
from .recognition import DATABASE
from .source import Source

_NEWEST_SCHEMA = 3
# ERINYS numbers its rows from 1, so the time tells those of two databases apart.
_OBSERVATIONS = """
    WITH older AS (
        SELECT superseded_by AS id, json_group_array(id || '/' || created_at) AS keys
        FROM observations WHERE superseded_by IS NOT NULL GROUP BY superseded_by
    )
    SELECT o.*, o.id || '/' || o.created_at AS key, older.keys AS older, newer.valid_from AS superseded_at
    FROM observations o LEFT JOIN older ON older.id = o.id LEFT JOIN observations newer ON newer.id = o.superseded_by
    ORDER BY o.id
"""
# Its `supersedes` edges point either way, so `superseded_by` alone says what replaced what.
_LINKS = """
    SELECT s.id || '/' || s.created_at AS source, t.id || '/' || t.created_at AS target, relation, e.created_at
    FROM (
        SELECT source_id, target_id, relation, created_at FROM edges WHERE relation != 'supersedes'
        UNION ALL SELECT id, distilled_from, 'distilled_from', created_at FROM observations
    ) e JOIN observations s ON s.id = source_id JOIN observations t ON t.id = target_id WHERE s.id != t.id
"""


def read(source: Source, options: Options) -> Iterator[Item]:
    for name in source.names(DATABASE, 1):
        with TemporaryDirectory() as folder:
            path = source.root / name if source.is_file or source.is_folder else _unpack(source, name, Path(folder))
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
                database.row_factory = sqlite3.Row
                database.execute("BEGIN")
                (version,) = database.execute("SELECT max(version) FROM schema_version").fetchone()
                if version > _NEWEST_SCHEMA:
                    raise Invalid(name, f"has schema {version}; this release reads up to {_NEWEST_SCHEMA}")
                yield from _items(database, options)


def _unpack(source: Source, name: str, folder: Path) -> Path:
    for each in source.names(depth=1):
        if each in (name, f"{name}-wal"):
            with source.open(each) as packed, (folder / each.replace(name, "memory.db")).open("wb") as file:
                shutil.copyfileobj(packed, file)
    return folder / "memory.db"


def _items(database: sqlite3.Connection, options: Options) -> Iterator[Item]:
    for row in database.execute(_OBSERVATIONS):
        yield from _observation(row)
    for row in database.execute(_LINKS):
        ends = {"source": [row["source"]], "target": [row["target"]]}
        key = f"{row['source']}/{row['relation']}/{row['target']}"
        yield Item("links", key, {"name": row["relation"]}, moment(row["created_at"]), ends)
    for row in database.execute("SELECT * FROM prompts"):
        key, at = f"prompt/{row['id']}/{row['created_at']}", moment(row["created_at"])
        metadata = stated(project=row["project"])
        yield event(
            key, row["content"], "user", at, author=options.author, session=row["session_id"], metadata=metadata
        )
    for row in database.execute("SELECT * FROM sessions WHERE summary != ''"):
        metadata = stated(project=row["project"], session=row["id"], inferred=["valid_from"])
        at = moment(row["ended_at"] or row["started_at"])
        yield memory(f"session/{row['id']}/{row['started_at']}", row["summary"], at, kind="summary", metadata=metadata)


def _observation(row: sqlite3.Row) -> Iterator[Item]:
    text = row["content"] if row["content"].startswith(row["title"]) else f"{row['title']}\n{row['content']}"
    own = json.loads(row["metadata"] or "null")
    safety = own.get("memory_safety") or {} if isinstance(own, dict) else {}
    metadata = stated(
        source_id=row["id"],
        revision=digest(text),
        erinys=own,
        **{name: row[name] for name in ("project", "scope", "topic_key", "source")},
    )
    item = memory(
        row["key"],
        text,
        moment(row["created_at"]),
        json.loads(row["older"] or "[]"),
        kind="note" if row["type"] == "manual" else row["type"],
        valid_from=moment(row["valid_from"]),
        # What ERINYS did not trust stays out of context packs here too.
        source_class="import" if safety.get("admission_verdict", "allow") == "allow" else "web",
        metadata=metadata,
    )
    item.revised_at = updated = moment(row["updated_at"])
    yield item
    if row["valid_until"]:
        end = moment(row["valid_until"])
        if not row["superseded_at"] or end < moment(row["superseded_at"]):
            yield ending(row["key"], end, updated, "the end was recorded when the observation was last updated")
