"""Lineage as a tree. A node that several routes reach is drawn once and referred to after that."""

from collections import defaultdict, deque
from collections.abc import Iterator

from .output import Json, flags, plain, when, words

# What an edge is called going along it, and against it.
_EDGES = {
    "SUPPORTED_BY": ("supported by", "supports"),
    "DERIVED_FROM": ("derived from", "source of"),
    "CONCERNS": ("concerns", "concerned by"),
    "CLOSED_BY": ("closed by", "closes"),
    "SUPERSEDES": ("replaces", "replaced by"),
}


def lines(lineage: Json, direction: str) -> Iterator[str]:
    nodes = {node["id"]: node for node in lineage["nodes"]}
    changes = {change["seq"]: change for change in lineage["changes"]}
    root = lineage["nodes"][0]["id"]
    children = defaultdict(list)
    for edge in sorted(lineage["edges"], key=lambda edge: list(_EDGES).index(edge["type"])):
        against = (direction == "derived") != (root == edge["from" if direction == "derived" else "to"])
        parent, child = (edge["to"], edge["from"]) if against else (edge["from"], edge["to"])
        children[parent].append((_EDGES[edge["type"]][against], child))

    # Each node is drawn at its shortest distance from the root.
    drawn_under: dict[str, tuple[str, str]] = {root: ("", "")}
    waiting = deque([root])
    while waiting:
        parent = waiting.popleft()
        for relation, child in children[parent]:
            if child not in drawn_under:
                drawn_under[child] = parent, relation
                waiting.append(child)

    def draw(node_id: str, lead: str, indent: str) -> Iterator[str]:
        title, *details = _describe(nodes[node_id], changes)
        yield plain(f"{lead}{title}  [{node_id}]")
        branches = children[node_id]
        for detail in details:
            yield plain(f"{indent}{'│' if branches else ' '}   {detail}")
        for number, (relation, child) in enumerate(branches, 1):
            fork, rest = ("└─ ", "   ") if number == len(branches) else ("├─ ", "│  ")
            if drawn_under[child] == (node_id, relation):
                yield from draw(child, f"{indent}{fork}{relation} ", indent + rest)
            else:
                yield plain(f"{indent}{fork}{relation} [{child}], shown elsewhere")

    return draw(root, "", "")


def _describe(node: Json, changes: dict[int, Json]) -> list[str]:
    kind = node["type"]
    if kind == "entity":
        return [f"entity {node['name']}, {node['period']}"]
    if kind == "conflict":
        return [f"conflict: {node['kind'].replace('_', ' ')}", node["settle"]]
    if kind in ("knowledge", "memory"):
        replaced = f"believed until {when(node['recorded_to'])}" if node["recorded_to"] else ""
        return [", ".join(filter(None, [f"{kind}: {words(node)}", node["period"], flags(node), replaced]))]
    if kind == "event":
        speaker = node["author"] or node["role"]
        described = [
            f'event: "{node["text"]}"',
            f"occurred {when(node['occurred_at'])}" + (f", from {speaker}" if speaker else ""),
        ]
    else:
        described = [_claim(node)]
        if node["quote"]:
            described.append(f'read by {node["attributes"].get("model", "rule")} from "{node["quote"]}"')
        if reasoning := node["attributes"].get("reasoning"):
            described.append(f"because: {reasoning}")
        if node["status"] == "held":
            described.append(f"HELD: {node['held']}")
        if origin := node["origin"]:
            described.append(f"{origin['file']} line {origin['line']}: {origin['row']}".replace("\t", " | "))
    for verb, seq in (
        ("recorded", node["change"]),
        ("approved", node.get("approved_in")),
        (node.get("status", "retracted").upper(), node["retracted_in"]),
    ):
        if change := changes.get(seq or 0):
            why = f": {change['reason']}" if change["reason"] else ""
            described.append(
                f"{verb} {when(change['recorded_at'])} in change {seq} by {change['actor'] or change['key']}{why}"
            )
    return described


def _claim(node: Json) -> str:
    if node["about"] == "merge":
        return f"claim: {node['subject']} is {node['object']}"
    if node["about"] == "link":
        return "link: " + f" {node['text']} ".join(node["sources"])
    if node["about"] == "judgement":
        return f"judgement: {node['attributes']['verdict'].replace('_', ' ')}"
    if node["about"] in ("entity", "amendment"):
        said = " ".join(
            filter(None, [node["subject"], *(f"{name}={value}" for name, value in node["attributes"].items())])
        )
        return f"{node['about']} claim: {said}" + (
            "" if node["period"] == "always" else f", {node['mode']} {node['period']}"
        )
    mode = "claim" if node["mode"] == "observe" else f"claim ({node['mode']})"
    return f"{mode}: {words(node)}, {node['period']}"
