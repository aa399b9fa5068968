"""One look at a whole space, a few parts at a time: what is wrong with it."""

from kg import ids
from kg.audit.change_lists import touched_by
from kg.audit.differences import Difference, differences, mislisted, surplus
from kg.audit.graph import VERSIONS, id_in, label_of
from kg.audit.integrity import Integrity, group_of
from kg.audit.partition import Partition
from kg.audit.replay import Replayed, replay
from kg.audit.spool import Spool
from kg.records import Head
from kg.schemas.audit import Fault
from kg.writing.commit import collector_paused


class Inspection:
    def __init__(self, spool: Spool, head: Head, browsable: bool) -> None:
        self._spool, self._head, self._browsable = spool, head, browsable
        self.integrity = Integrity(spool, head)

    def differences(self) -> list[Difference]:
        """What can be put right, which is nothing that rested on a damaged part of the ledger."""
        integrity, spool = self.integrity, self._spool
        if not integrity.contained:
            return []
        unsound = integrity.unsound()
        found = self._replay_all(Partition(spool, unsound))
        found += [surplus(*key) for key in spool.unaccounted()]
        for change in spool.nodes("Change"):
            found += mislisted(change, spool.shares(change["seq"]))
        if integrity.has_losses:
            groups = integrity.beyond_repair(unsound)
            found = [
                each
                for each in found
                if each.label in VERSIONS and group_of(each.right or spool.node(*each.key) or {}) not in groups
            ]
        return found + [Difference("added", *key) for key in sorted(integrity.forged)]

    def _replay_all(self, partition: Partition) -> list[Difference]:
        spool, found, put_off = self._spool, [], []
        for batch in partition.batches:
            with collector_paused():
                replayed = replay(partition.load(batch), self._head, spool.known_ids)
                some = self._compare(replayed)
            # Which id a lost or altered version had shows only when all the others have theirs.
            if any(each.kind == "removed" and each.label in VERSIONS for each in some):
                put_off += batch
            else:
                found += some
                spool.account_for(replayed.graph.keys(), replayed.shares)
        if put_off:
            replayed = replay(partition.load(put_off), self._head, spool.known_ids, spare=self._spare_ids)
            found += self._compare(replayed)
            spool.account_for(replayed.graph.keys(), replayed.shares)
        return found

    def _compare(self, replayed: Replayed) -> list[Difference]:
        return list(differences(self._spool.graph(replayed.graph.keys()), replayed.graph, self._browsable))

    def _spare_ids(self, seq: int) -> list[str]:
        spool = self._spool
        versions = (each for each in touched_by(spool.change(seq)) if label_of(each) in VERSIONS)
        return [each for each in versions if ids.change_of(each) == seq and not spool.is_accounted(spool.key(each))]


def as_fault(difference: Difference) -> Fault:
    parts = [*difference.properties, *["edges"] * (difference.edges is not None)]
    details = {
        "added": "It does not follow from the ledger.",
        "removed": "It follows from the ledger, and is not there.",
        "edited": f"These do not follow from the ledger: {', '.join(parts)}.",
    }
    name = str(difference.right["seq"]) if difference.label == "Change" and difference.right else id_in(difference.uid)
    return Fault(kind=difference.kind, node=difference.label, id=name, detail=details[difference.kind], repairable=True)
