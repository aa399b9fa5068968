"""Checks an export and computes its graph in memory, and only then writes it into an empty space."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from kg import slots, spaces
from kg.audit import erasure
from kg.audit.differences import edge_rows, label_versions, run_rows
from kg.audit.graph import LEDGER, VERSIONS, Graph
from kg.audit.integrity import Integrity
from kg.audit.replay import replay
from kg.engine import Call, lock
from kg.errors import Clash, Invalid
from kg.records import Head, present
from kg.schemas.admin import SpaceSettings
from kg.schemas.audit import Erase, Restore, Restored
from kg.stores.base import Row, Run
from kg.transfer import ledger_file
from kg.transfer.exporting import LINES, PREFIXED, SETTINGS
from kg.writing.commit import collector_paused

_ROWS_A_STEP = 5000


def _load(space: str, lines: Iterable[bytes]) -> tuple[Head, Graph]:
    graph, found = Graph(space), ledger_file.read(lines)
    graph.nodes |= {"Use": {}, "Erasure": {}}
    said = next(found)[1]
    for kind, fields in found:
        label, known = LINES[kind]
        node: Row = {
            name: f"{space}/{fields[name]}" if (label, name) in PREFIXED else fields[name]
            for name in known
            if name in fields
        }
        uid = slots.of_change(space, node["seq"]) if label == "Change" else graph.uid(node["id"])
        graph.nodes[label][uid] = node | {"uid": uid, "space": space}
    return Head.from_row(present(said) | {"name": space, "declared_seq": said["seq"], "named_seq": said["seq"]}), graph


def _computed(space: str, lines: Iterable[bytes]) -> tuple[Head, Graph]:
    try:
        head, given = _load(space, lines)
        for fault in Integrity(given, head).faults:
            raise ledger_file.damaged(f"has been altered ({fault.node} {fault.id}: {fault.detail})")
        graph = replay(given, head, (), keep_ids=False)
    except (LookupError, TypeError, ValueError, AttributeError):
        raise ledger_file.damaged("has been altered: its lines do not make a ledger") from None
    for label in LEDGER[1:]:
        for uid, node in graph.nodes[label].items():
            node |= {name: given.nodes[label][uid][name] for name in ("salt", "digest")}
    graph.nodes |= {label: given.nodes[label] for label in ("Change", "Predicate", "Use", "Erasure")}
    return head, graph


def _erased_since(call: Call, head: Head, graph: Graph, request: Restore) -> list[str]:
    receipts = [row["node"] for row in call.engine.store.read("audit/all_receipts")]
    if not request.despite_erasure and any(each.get("birth") == head.birth for each in receipts):
        raise Clash(
            "this export's space has been erased since; `despite_erasure` (--despite-erasure) restores it anyway",
            code="erased",
        )
    digests = {digest for each in receipts for digest in each.get("digests", ())}
    return [node["id"] for label in LEDGER[1:] for node in graph.nodes[label].values() if node["digest"] in digests]


def _write(call: Call, graph: Graph) -> None:
    store = call.engine.store

    def in_steps(rows: list[Row], work: Callable[..., object]) -> None:
        for first in range(0, len(rows), _ROWS_A_STEP):
            store.write(partial(work, rows=rows[first : first + _ROWS_A_STEP]))

    for label, nodes in graph.nodes.items():
        in_steps(list(nodes.values()), partial(run_rows, query=f"audit/put:{label}"))
    for query, rows in edge_rows(graph.edges.items()).items():
        in_steps(rows, partial(run_rows, query=query))
    if store.browsable:
        in_steps([node for label in VERSIONS for node in graph.nodes[label].values()], label_versions)


def restore(call: Call, request: Restore) -> Restored:
    """Restore an export into this space, which must be new or empty, with its ids, record times and hashes.

    Send the file itself as `application/x-ndjson`. What this store has erased since is erased again.
    """
    if (lines := request.lines()) is None:
        raise Invalid("ledger", f"give the export's text, or send the file as {ledger_file.MEDIA_TYPE}")
    store = call.engine.store
    with collector_paused():
        head, graph = _computed(call.space, lines)
    erased = _erased_since(call, head, graph, request)
    spaces.put_space(call, SpaceSettings())

    def begin(run: Run) -> None:
        if seq := lock(run, call.space).seq:
            raise Clash(f"the space {call.space!r} has {seq:,} changes; restore into a new one", code="space_not_empty")
        fields = ("seq", "hash", "recorded_at", "declared_seq", "named_seq", *SETTINGS)
        state = {name: getattr(head, name) for name in fields} | {"birth": secrets.token_hex(8), "restoring": True}
        run("admin/set_space", space=call.space, changes=state)

    store.write(begin)
    _write(call, graph)
    again = Erase.model_construct(ids=erased, dry_run=False, reason="Erased again after a restore")
    counts = erasure.erase(replace(call, restoring=True), again).counts if erased else {}
    store.write(lambda run: run("admin/set_space", space=call.space, changes={"restoring": None}))
    call.engine.recall.restored(restored := call.engine.head(call.space))
    return Restored(seq=restored.seq, hash=restored.hash, erased_again=counts)
