"""An item's lineage as a file: its sources and what rests on it, as of one point in time."""

import orjson

from kg.audit import prov, report
from kg.audit.traced import Traced
from kg.engine import Call
from kg.reading.lineage import get_lineage
from kg.schemas import replies
from kg.schemas.audit import Document, ExportLineage
from kg.schemas.reads import GetLineage


def _pages(call: Call, request: GetLineage) -> list[replies.Lineage]:
    pages = [get_lineage(call, request)]
    while pages[-1].next:
        pages.append(get_lineage(call, request.model_copy(update={"cursor": pages[-1].next})))
    return pages


def export_lineage(call: Call, request: ExportLineage) -> Document:
    """Give an item's lineage in both directions as W3C PROV-JSON, or as an audit report in one HTML file."""
    sources = _pages(call, GetLineage(**request.model_dump(exclude={"format"})))
    pinned = {name: getattr(sources[0], name).isoformat() for name in ("valid_at", "known_at")}
    pages = sources + _pages(call, GetLineage(id=request.id, depth=request.depth, direction="derived", **pinned))
    nodes = {node.id: node for page in pages for node in page.nodes}
    edges = {(edge.source, edge.type, edge.to): edge for page in pages for edge in page.edges}
    traced = Traced(
        call.space,
        call.engine.head(call.space).hash,
        sources[0],
        nodes,
        [edge for edge in edges.values() if edge.source in nodes and edge.to in nodes],
        {change.seq: change for page in pages for change in page.changes},
        nodes.keys() - {node.id for page in sources for node in page.nodes},
        any(page.truncated for page in pages),
    )
    if request.format == "html":
        return Document(name="lineage.html", media_type="text/html", text=report.render(traced))
    text = orjson.dumps(prov.document(traced), option=orjson.OPT_INDENT_2).decode()
    return Document(name="lineage.prov.json", media_type="application/json", text=text)
