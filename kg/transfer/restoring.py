"""Checks an export and computes its graph aside, a few parts at a time, and only then writes it into an empty space."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from kg import slots, spaces
from kg.audit import erasure
from kg.audit.differences import edge_rows, label_versions, run_rows
from kg.audit.graph import LABELS, LEDGER, VERSIONS
from kg.audit.integrity import Integrity
from kg.audit.partition import Partition
from kg.audit.replay import replay
from kg.audit.spool import Spool
from kg.engine import Call, lock
from kg.errors import Clash, Invalid
from kg.records import Head, present
from kg.schemas.admin import SpaceSettings
from kg.schemas.audit import Erase, Restore, Restored
from kg.stores.base import Row, Run
from kg.transfer import ledger_file
from kg.transfer.exporting import LINES, PREFIXED, SETTINGS
from kg.writing.commit import collector_paused

_ROWS_A_STEP = 1000
# A change lists all that it did.
_CHANGES_A_STEP = 20
_AS_GIVEN = ("Change", "Predicate", "Use", "Erasure")


def _load(lines: Iterable[bytes], given: Spool) -> Head:
    space, found = given.space, ledger_file.read(lines)
    said = next(found)[1]
    for kind, fields in found:
        label, known = LINES[kind]
        node: Row = {
            name: f"{space}/{fields[name]}" if (label, name) in PREFIXED else fields[name]
            for name in known
            if name in fields
        }
        uid = slots.of_change(space, node["seq"]) if label == "Change" else f"{space}/{node['id']}"
        given.add(label, node | {"uid": uid, "space": space})
    return Head.from_row(present(said) | {"name": space, "declared_seq": said["seq"], "named_seq": said["seq"]})


def _compute(lines: Iterable[bytes], computed: Spool) -> Head:
    with Spool(computed.space) as given:
        try:
            head = _load(lines, given)
            for fault in Integrity(given, head).faults:
                raise ledger_file.damaged(f"has been altered ({fault.node} {fault.id}: {fault.detail})")
            partition = Partition(given)
            for part in map(partition.load, partition.batches):
                with collector_paused():
                    graph = replay(part, head, given.known_ids).graph
                for label, uid in graph.keys():  # noqa: SIM118
                    seal = {name: part.graph.nodes[label][uid][name] for name in ("salt", "digest") if label in LEDGER}
                    computed.add(label, graph.nodes[label][uid] | seal, graph.edges.get((label, uid), []))
        except (LookupError, TypeError, ValueError, AttributeError):
            raise ledger_file.damaged("has been altered: its lines do not make a ledger") from None
        for label in _AS_GIVEN:
            for node in given.nodes(label):
                computed.add(label, node)
    return head


def _erased_since(call: Call, head: Head, computed: Spool, request: Restore) -> list[str]:
    receipts = [row["node"] for row in call.engine.store.read("audit/all_receipts")]
    if not request.despite_erasure and any(each.get("birth") == head.birth for each in receipts):
        raise Clash(
            "this export's space has been erased since; `despite_erasure` (--despite-erasure) restores it anyway",
            code="erased",
        )
    digests = {digest for each in receipts for digest in each.get("digests", ())}
    return [node["id"] for label in LEDGER[1:] for node in computed.nodes(label) if node["digest"] in digests]


def _steps(computed: Spool, label: str) -> Iterator[list[Row]]:
    rows = computed.rows(label)
    while some := list(islice(rows, _CHANGES_A_STEP if label == "Change" else _ROWS_A_STEP)):
        yield some


def _write(call: Call, computed: Spool) -> None:
    store = call.engine.store
    for label in dict.fromkeys((*LABELS, *_AS_GIVEN)):
        for some in _steps(computed, label):
            store.write(partial(run_rows, query=f"audit/put:{label}", rows=[row["node"] for row in some]))
    for label in (each for each in LABELS if each not in _AS_GIVEN):
        for some in _steps(computed, label):
            for query, rows in edge_rows(((label, row["node"]["uid"]), row["edges"]) for row in some).items():
                store.write(partial(run_rows, query=query, rows=rows))
            if store.browsable and label in VERSIONS:
                store.write(partial(label_versions, rows=[row["node"] for row in some]))


def _begin(run: Run, head: Head) -> None:
    if seq := lock(run, head.name).seq:
        raise Clash(f"the space {head.name!r} has {seq:,} changes; restore into a new one", code="space_not_empty")
    fields = ("seq", "hash", "recorded_at", "declared_seq", "named_seq", *SETTINGS)
    state = {name: getattr(head, name) for name in fields} | {"birth": secrets.token_hex(8), "restoring": True}
    run("admin/set_space", space=head.name, changes=state)


def restore(call: Call, request: Restore) -> Restored:
    """Restore an export into this space, which must be new or empty, with its ids, record times and hashes.

    Send the file itself as `application/x-ndjson`. What this store has erased since is erased again.
    """
    if (lines := request.lines()) is None:
        raise Invalid("ledger", f"give the export's text, or send the file as {ledger_file.MEDIA_TYPE}")
    store = call.engine.store
    with Spool(call.space) as computed:
        head = _compute(lines, computed)
        erased = _erased_since(call, head, computed, request)
        spaces.put_space(call, SpaceSettings())
        store.write(partial(_begin, head=head))
        _write(call, computed)
    again = Erase.model_construct(ids=erased, dry_run=False, reason="Erased again after a restore")
    counts = erasure.erase(replace(call, restoring=True), again).counts if erased else {}
    store.write(lambda run: run("admin/set_space", space=call.space, changes={"restoring": None}))
    call.engine.recall.restored(restored := call.engine.head(call.space))
    return Restored(seq=restored.seq, hash=restored.hash, erased_again=counts)
