"""Lineage in both directions, gathered for an export."""

from typing import Any, NamedTuple

from kg.schemas import replies


class Traced(NamedTuple):
    space: str
    head_hash: str
    first: replies.Lineage
    nodes: dict[str, Any]
    edges: list[replies.Edge]
    changes: dict[int, replies.Change]
    derived: set[str]  # The nodes that rest on the item.
    truncated: bool


def words(node: Any) -> str:
    """What any item says, on one line."""
    if node.type == "claim" and node.about in ("knowledge", "merge"):
        value = node.object or ("(every value)" if node.value is None else node.value)
        return f"{node.subject} {(node.predicate or 'is').replace('_', ' ')} {value}"
    if node.type == "claim" and node.about != "memory":
        return " ".join(
            filter(None, [node.about, node.subject, str(node.attributes.get("verdict", "")).replace("_", " ")])
        )
    return str(
        node.name
        if node.type == "entity"
        else node.kind.replace("_", " ")
        if node.type == "conflict"
        else node.text or ""
    )
