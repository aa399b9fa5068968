"""The record that an erasure was made. It outlives even its space, and holds nothing of what went."""

import secrets

import orjson

from kg import ids, instants, slots
from kg.engine import Call
from kg.reading.snapshot import read_cursor, write_cursor
from kg.records import present, to_json
from kg.schemas.audit import Receipt
from kg.schemas.reads import Paged
from kg.schemas.replies import Listing
from kg.stores.base import Row, Run

ReceiptListing = Listing[Receipt]


def issue(
    call: Call, run: Run, scope: str, counts: dict[str, int], sources: list[str], change: int | None, **what: object
) -> Receipt:
    """`what` lets a restore tell what to erase again: the salted `digests`, or the space's `birth`."""
    now = call.engine.clock()
    receipt_id = f"r_{ids.sortable_time(now)}{secrets.token_hex(3)}"
    node = {"id": receipt_id, "uid": f"{call.space}/{receipt_id}", "space": call.space, "key": call.caller.key_id}
    node = present(
        node
        | {"scope": scope, "counts": to_json(counts), "sources": sources, "erased_at": now, "change": change}
        | what
    )
    run("audit/put:Erasure", rows=[node])
    return _receipt(node)


def strike_sources(run: Run, space: str, erased: set[str] | None) -> None:
    """An earlier receipt becomes complete once its sources have gone too. None stands for all of them."""
    nodes = (row["node"] for row in run("audit/receipts", limit=2**31 - 1, **slots.under(space)))
    left = ((node, [each for each in node["sources"] if erased is not None and each not in erased]) for node in nodes)
    run("audit/put:Erasure", rows=[node | {"sources": sources} for node, sources in left if sources != node["sources"]])


def _receipt(node: Row) -> Receipt:
    return Receipt(
        status="incomplete" if node["sources"] else "complete",
        counts=orjson.loads(node["counts"]),
        erased_at=instants.to_datetime(node["erased_at"]),
        change=node.get("change"),
        **{name: node[name] for name in ("id", "sources", "scope", "key")},
    )


def find_receipts(call: Call, request: Paged) -> ReceiptListing:
    """List the receipts of erasures, newest first. A space that has been erased still has them."""
    bounds = slots.under(call.space)
    if request.cursor:
        bounds["before"] = f"{call.space}/{read_cursor(request.cursor)[0]}"
    rows = call.engine.store.read("audit/receipts", limit=request.limit + 1, **bounds)
    items = [_receipt(row["node"]) for row in rows[: request.limit]]
    return ReceiptListing(items=items, next=write_cursor(items[-1].id, 0, 0) if len(rows) > request.limit else None)
