"""Lineage as one HTML page, with no script and nothing to fetch."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from importlib import resources
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from kg.audit.traced import Traced, words

# What an edge is called going along it, and against it.
_EDGES = {
    "SUPPORTED_BY": ("Supported by", "Supports"),
    "DERIVED_FROM": ("Derived from", "Source of"),
    "CONCERNS": ("Concerns", "Concerned by"),
    "CLOSED_BY": ("Closed by", "Closes"),
    "SUPERSEDES": ("Replaces", "Replaced by"),
}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LONGEST_LINK = 120


def _add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, {name.rstrip("_"): value for name, value in attributes.items()})
    element.text = text
    return element


def _when(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M:%S UTC")


def _facts(node: Any, traced: Traced) -> Iterator[tuple[str, str]]:
    if node.type == "event":
        yield (
            "Occurred",
            _when(node.occurred_at) + (f", from {node.author or node.role}" if node.author or node.role else ""),
        )
    elif node.type != "conflict":
        yield "Valid", node.period
    if node.type in ("knowledge", "memory"):
        yield (
            "Believed",
            f"from {_when(node.recorded_from)}" + (f" until {_when(node.recorded_to)}" if node.recorded_to else ""),
        )
    if node.type == "claim":
        yield "Claim", f"{node.mode}, {node.status}; source class {node.source_class}; cause {node.cause}"
        more = {
            "Quote": node.quote,
            "Held": node.held,
            "Model": node.attributes.get("model"),
            "Reasoning": node.attributes.get("reasoning"),
        }
        yield from ((name, str(value)) for name, value in more.items() if value)
        if node.origin:
            yield "Row", f"{node.origin['file']}, line {node.origin['line']}: {node.origin['row']}"
    for name, field in (("Recorded", "change"), ("Approved", "approved_in"), ("Taken back", "retracted_in")):
        if change := traced.changes.get(getattr(node, field, None) or 0):
            why = f": {change.reason}" if change.reason else ""
            yield name, f"{_when(change.recorded_at)}, change {change.seq}, by {change.actor or change.key}{why}"


def _text_with_quotes(parent: Element, text: str, quotes: list[str]) -> None:
    paragraph, position = _add(parent, "p", "", class_="words"), 0
    last = None
    for start, quote in sorted((text.find(quote), quote) for quote in quotes if quote in text):
        if start >= position:
            setattr(*((last, "tail") if last is not None else (paragraph, "text")), text[position:start])
            last, position = _add(paragraph, "mark", quote), start + len(quote)
    setattr(*((last, "tail") if last is not None else (paragraph, "text")), text[position:])


def render(traced: Traced) -> str:
    root, numbers = traced.first.nodes[0], {node_id: number for number, node_id in enumerate(traced.nodes, 1)}
    links, quotes = defaultdict(list), defaultdict(list)
    for edge in traced.edges:
        links[edge.source].append((_EDGES[edge.type][0], edge.to))
        links[edge.to].append((_EDGES[edge.type][1], edge.source))
        if edge.type == "DERIVED_FROM" and (quote := getattr(traced.nodes[edge.source], "quote", None)):
            quotes[edge.to].append(quote)

    page = Element("html", lang="en")
    head, body = _add(page, "head"), _add(page, "body")
    _add(head, "meta", charset="utf-8")
    _add(head, "meta", **{"http-equiv": "Content-Security-Policy", "content": _POLICY})
    _add(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    _add(head, "title", f"Audit report: {words(root)[:_LONGEST_LINK]}")
    _add(head, "style", resources.files(__package__).joinpath("report.css").read_text("utf-8"))
    _add(body, "p", "Erstwhile audit report", class_="kind")
    _add(body, "h1", words(root)[: 4 * _LONGEST_LINK])
    _add(
        body,
        "p",
        f"Space {traced.space}, as known at {_when(traced.first.known_at)}. Head hash at export: {traced.head_hash}",
        class_="quiet",
    )
    if traced.truncated:
        _add(body, "p", "There is more lineage than this report's depth or size allows.")
    for title, derived in (("The item, and why it is believed", False), ("What rests on it", True)):
        _add(body, "h2", title)
        nodes = [node for node in traced.nodes.values() if (node.id in traced.derived) == derived]
        for node in nodes:
            card = _add(body, "section", id=f"n{numbers[node.id]}", class_=node.type)
            _add(card, "p", f"{numbers[node.id]}. {node.type} {node.id}", class_="kind")
            _text_with_quotes(card, words(node), quotes[node.id])
            listing = _add(card, "dl")
            for name, value in _facts(node, traced):
                _add(listing, "dt", name)
                _add(listing, "dd", value)
            for name, other in links[node.id]:
                _add(listing, "dt", name)
                _add(
                    _add(listing, "dd"),
                    "a",
                    f"{numbers[other]}. {words(traced.nodes[other])[:_LONGEST_LINK]}",
                    href=f"#n{numbers[other]}",
                )
        if not nodes:
            _add(body, "p", "Nothing.", class_="quiet")
    return "<!doctype html>\n" + tostring(page, encoding="unicode", method="html")
