"""An epimneme (Engram) backup: its tables as one JSON object. It has record times only, so valid times are inferred."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from kg.errors import Invalid

from .items import Item, Json, Options, ending, memory, moment, stated
from .recognition import format_of
from .source import Source

_NEWEST_VERSION = 2
_Table = Callable[[str], Iterator[Json]]


def read(source: Source, options: Options) -> Iterator[Item]:
    # Backups are named by their time, and the last holds all that the others do.
    names = [each for each in source.names(r".*\.json", 1) if source.is_file or format_of(source, each) == "epimneme"]
    if not names:
        return
    options.left_out["earlier backups"] += len(names) - 1
    if (version := next(source.values(names[-1], "format_version"), 1)) > _NEWEST_VERSION:
        raise Invalid(source.at, f"is a backup of version {version}; this release reads up to {_NEWEST_VERSION}")

    def table(name: str) -> Iterator[Json]:
        return source.values(names[-1], f"tables.{name}.item")

    projects = {row["id"]: row["name"] for row in table("projects")}
    entities = {row["id"]: row for row in table("entities")}
    yield from _graph(table, entities, projects)
    yield from _memories(table, entities, projects)
    for row in table("sessions"):
        metadata = stated(project=projects.get(row.get("project_id")), task=row.get("task"), inferred=["valid_from"])
        for kind in filter(row.get, ("summary", "handoff")):
            at = moment(row.get("ended_at") or row["started_at"])
            yield memory(f"{row['id']}/{kind}", row[kind], at, kind=kind, metadata=metadata)


def _reference(entity: Json) -> Json:
    return stated(name=entity["name"], key=f"epimneme:{entity['id']}", kind=entity.get("kind"))


def _graph(table: _Table, entities: dict[str, Json], projects: dict[Any, str]) -> Iterator[Item]:
    def fact(key: str, ends: list[Json], metadata: Json, **said: Any) -> Item:
        # A relationship has no time at all, but cannot be older than its entities.
        at = max(moment(each["created_at"]) for each in ends)
        metadata |= stated(project=projects.get(ends[0].get("project_id")), inferred=["valid_from", "recorded_at"])
        body = {"subject": _reference(ends[0]), "valid_from": at, "source_class": "import", "metadata": metadata}
        return Item("knowledge", key, body | said, at)

    for name, entity in entities.items():
        yield Item("entities", name, _reference(entity), moment(entity["created_at"]))
        for predicate, value in stated(**entity.get("properties") or {}).items():
            yield fact(f"{name}/{predicate}", [entity], {}, predicate=predicate, value=value)
    for row in table("relationships"):
        ends, relation = [entities[row["from_entity"]], entities[row["to_entity"]]], row["relation"]
        key, metadata = f"{row['from_entity']}/{relation}/{row['to_entity']}", stated(properties=row.get("properties"))
        yield fact(key, ends, metadata, predicate=relation, object=_reference(ends[1]))


def _predecessors(table: _Table) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    versions = defaultdict(list)
    for row in table("memories"):
        versions[row.get("version_of") or row["id"]].append((row.get("version") or 1, row["created_at"], row["id"]))
        if row.get("supersedes"):
            found[row["id"]].append(row["supersedes"])
    for line in map(sorted, versions.values()):
        for position, (version, _, name) in enumerate(line):
            found[name] += [each for number, _, each in line[:position] if number < version][-1:]
    return found


def _memories(table: _Table, entities: dict[str, Json], projects: dict[Any, str]) -> Iterator[Item]:
    predecessors, about = _predecessors(table), defaultdict(list)
    superseded = {each for earlier in predecessors.values() for each in earlier}
    for row in table("memory_entities"):
        about[row["memory_id"]].append(row["entity_id"])
    for row in table("memories"):
        name = row["id"]
        is_closed = row.get("obsolete") or name in superseded
        metadata = stated(
            source_id=name,
            project=projects.get(row.get("project_id")),
            subject=row.get("subject"),
            inferred=["valid_from", "valid_to"] if is_closed else ["valid_from"],
        )
        yield memory(
            name,
            row["content"],
            moment(row["created_at"]),
            predecessors[name],
            entities=[_reference(entities[each]) for each in about[name] if each in entities],
            metadata=metadata,
            **{field: row.get(field) for field in ("kind", "tags", "confidence", "pinned")},
        )
        if is_closed and name not in superseded:
            at = moment(row["updated_at"])
            yield ending(name, at, at, "an obsolete memory ends when it was last updated")
