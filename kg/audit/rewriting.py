"""What a stored space must become without some of its ledger, from a replay of just the part that this is in."""

from collections import defaultdict
from collections.abc import Iterable

from kg.audit import ties
from kg.audit.change_lists import share
from kg.audit.closure import Closure
from kg.audit.differences import Difference, differences, mislisted, surplus
from kg.audit.finder import Finder, damaged
from kg.audit.graph import DERIVED, Graph, Key, id_in, identity
from kg.audit.replay import replay
from kg.records import Head
from kg.stores.base import Row


class Rewriting:
    def __init__(self, finder: Finder, head: Head, erased: set[Key], browsable: bool) -> None:
        self._stored, self._browsable = finder.graph, browsable
        stored, closure = finder.graph, Closure(finder)
        nodes = [stored.nodes[label][uid] for label, uid in erased if label != "Predicate"]
        closure.add(nodes)
        closure.add_statements_about(each for node in nodes if _renames_or_merges(node) for each in ties.ends(node))
        while True:
            self._computed = closure.computed(erased)
            conflicts = (stored.nodes[label][uid] for label, uid in self._computed if label == "Conflict")
            if closure.add_contested(_undeclared(conflicts)):
                continue
            part, known = closure.part(), self._known_ids()
            # With nothing left out it must give what is stored, or else something is missing or has been altered.
            if not all(each.harmless for each in self._compare(replay(part, head, known.__getitem__).graph)):
                raise damaged()
            replayed = replay(part, head, known.__getitem__, erased)
            if not closure.add_contested(_undeclared(replayed.graph.nodes["Conflict"].values())):
                break
        self.right = replayed.graph
        self.differences = self._compare(self.right)
        own = {id_in(uid) for label, uid in (*part.graph.keys(), *self._computed) if label != "Change"} - part.context
        for change in part.graph.nodes["Change"].values():
            self.differences += mislisted(change, [share(change, own), replayed.shares[change["seq"]]])

    def _known_ids(self) -> defaultdict[str | None, list[str]]:
        known = defaultdict(list)
        for label, uid in sorted(self._computed):
            known[identity(label, self._stored.nodes[label][uid], self._stored.edges[label, uid])].append(id_in(uid))
        return known

    def _compare(self, right: Graph) -> list[Difference]:
        unfounded = self._computed - {(label, uid) for label in DERIVED for uid in right.nodes[label]}
        return [*differences(self._stored, right, self._browsable), *(surplus(*key) for key in sorted(unfounded))]


def _renames_or_merges(node: Row) -> bool:
    """Then it bears on the slots and captions of all that is said of its entities."""
    return node.get("about") == "merge" or (node.get("about") == "entity" and "name" in ties.details_of(node))


def _undeclared(conflicts: Iterable[Row]) -> list[str]:
    return [node["predicate"] for node in conflicts if node["kind"] == "undeclared_predicate"]
