"""One look at a whole space: what is wrong with it, and what it would be without some of its ledger."""

from collections.abc import Collection

from kg.audit.differences import Difference, differences
from kg.audit.graph import VERSIONS, Graph, Key, id_in
from kg.audit.integrity import Integrity, group_of
from kg.audit.replay import replay
from kg.records import Head
from kg.schemas.audit import Fault


class Inspection:
    def __init__(self, stored: Graph, head: Head, browsable: bool) -> None:
        self.stored, self._head, self._browsable = stored, head, browsable
        self.integrity = Integrity(stored, head)
        self.right = Graph(head.name)

    def differences(self, erased: Collection[Key] = ()) -> list[Difference]:
        """What can be put right, which is nothing that rested on a damaged part of the ledger."""
        integrity = self.integrity
        if not integrity.contained:
            return []
        unsound = integrity.unsound()
        self.right = replay(self.stored, self._head, unsound.union(erased), keep_ids=not erased)
        found = list(differences(self.stored, self.right, self._browsable))
        if integrity.has_losses:
            groups = integrity.beyond_repair(unsound)
            found = [
                each
                for each in found
                if each.label in VERSIONS
                and group_of(each.right or self.stored.nodes[each.label][each.uid]) not in groups
            ]
        return found + [Difference("added", *key) for key in integrity.forged]


def as_fault(difference: Difference) -> Fault:
    parts = [*difference.properties, *["edges"] * (difference.edges is not None)]
    details = {
        "added": "It does not follow from the ledger.",
        "removed": "It follows from the ledger, and is not there.",
        "edited": f"These do not follow from the ledger: {', '.join(parts)}.",
    }
    name = str(difference.right["seq"]) if difference.label == "Change" and difference.right else id_in(difference.uid)
    return Fault(kind=difference.kind, node=difference.label, id=name, detail=details[difference.kind], repairable=True)
