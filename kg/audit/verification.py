"""The operations that check a space against its ledger, and mend it."""

from kg import chain, slots
from kg.audit.differences import Difference, mend
from kg.audit.graph import LABELS
from kg.audit.inspection import Inspection, as_fault
from kg.audit.spool import Spool
from kg.engine import Call, SpaceMemo, lock
from kg.records import Head
from kg.schemas.audit import Fault, Repair, Repaired, Verification, Verify
from kg.schemas.fields import MOST_ITEMS
from kg.schemas.writes import Write
from kg.stores.base import Run
from kg.writing.commit import collector_paused, commit
from kg.writing.draft import Draft

# A Change's `key` names an API key, and it has no edges.
_MAY_STRAY = [label for label in LABELS if label != "Slot"]


def _strays(run: Run, space: str, query: str) -> list[tuple[str, str]]:
    """The label and id of each."""
    parameters = {"space": space, "prefix": f"{space}/", **slots.all_uids(space)}
    rows = (row for label in _MAY_STRAY for row in run(f"audit/{query}:{label}", **parameters))
    return [(label, str(row["id"])[:200]) for row in rows for label in row["labels"] if label in _MAY_STRAY]


def _load(call: Call, spool: Spool) -> tuple[Head, list[Fault]]:
    """Writers wait while it is copied, but not while it is checked or while other spaces are searched."""

    def copy(run: Run) -> tuple[Head, list[tuple[str, str]]]:
        head = lock(run, call.space)
        spool.copy_from(run)
        return head, _strays(run, call.space, "strays_by_edge")

    with collector_paused():
        head, strays = call.engine.store.write(copy)
    strays += _strays(call.engine.store.read, call.space, "strays_by_claim")
    detail = "It is joined to this space, or says that it is of it, but is not filed in it."
    return head, [
        Fault(kind="added", node=label, id=stray, detail=detail, repairable=True)
        for label, stray in dict.fromkeys(strays)
    ]


def _examine(call: Call, head: Head, spool: Spool) -> tuple[list[Fault], list[Difference]]:
    inspection = Inspection(spool, head, call.engine.store.browsable)
    found, forged = inspection.differences(), inspection.integrity.forged
    return [
        *inspection.integrity.faults,
        *(as_fault(each) for each in found if not each.harmless and each.key not in forged),
    ], found


def verify(call: Call, request: Verify) -> Verification:
    """Recompute the hash chain, and every version from its claims. Name what was edited, added or removed."""
    with Spool(call.space) as spool:
        head, strays = _load(call, spool)
        faults, nodes = _examine(call, head, spool)[0] + strays, sum(map(spool.count, LABELS))
        hashes = (change.get("hash") for change in spool.nodes("Change"))
        if request.hash and request.hash != chain.GENESIS and request.hash not in hashes:
            detail = "The chain does not pass through the saved hash: it has been cut short or computed anew."
            faults.insert(0, Fault(kind="chain", node="Space", id=head.name, detail=detail, repairable=False))
    return Verification(
        ok=not faults,
        faults=faults[:MOST_ITEMS],
        truncated=len(faults) > MOST_ITEMS,
        seq=head.seq,
        hash=head.hash,
        nodes=nodes,
    )


def repair(call: Call, request: Repair) -> Repaired:
    """Rebuild versions and edges from the intact claims, and list what only a backup can bring back."""
    with Spool(call.space) as spool:
        head, strays = _load(call, spool)
        faults, found = _examine(call, head, spool)
    faults += strays

    def fill(draft: Draft) -> None:
        for label in _MAY_STRAY if strays else ():
            draft.run(f"audit/delete_strays:{label}", space=call.space, prefix=f"{call.space}/")
        current = found
        if draft.head.seq != head.seq:
            with Spool(call.space) as spool:
                spool.copy_from(draft.run)
                current = _examine(call, draft.head, spool)[1]
        mend(draft.run, current, call.engine.store.browsable)
        draft.rewrites, draft.memo = True, SpaceMemo(call.space)

    mended, left = ([fault for fault in faults if fault.repairable == repairable] for repairable in (True, False))
    if mended and not request.dry_run:
        commit(call, "repair", Write(reason=request.reason, actor=request.actor), fill)
    return Repaired(
        mended=mended[:MOST_ITEMS], needs_backup=left[:MOST_ITEMS], truncated=max(len(mended), len(left)) > MOST_ITEMS
    )
