"""Divides a whole ledger into its parts, by what its claims say and by nothing that was computed from them."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator

import orjson

from kg import chain, ids, slots
from kg.audit import ties
from kg.audit.graph import LEDGER, Key
from kg.audit.replay import Part
from kg.audit.spool import Spool
from kg.stores.base import Row

# Parts are replayed together up to about this many ledger nodes. One that has more is replayed alone.
BATCH = 4000


class _Sets:
    """Disjoint sets, of hashes to save memory. A collision only makes two parts one."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def root(self, member: Hashable) -> int:
        parents, found = self._parents, hash(member)
        while (parent := parents.get(found)) is not None:
            parents[found] = found = parents.get(parent, parent)
        return found

    def join(self, member: Hashable, other: Hashable) -> None:
        if (one := self.root(member)) != (two := self.root(other)):
            self._parents[one] = two


class Partition:
    def __init__(self, spool: Spool, left_out: Container[Key] = ()) -> None:
        self._spool, self._left_out = spool, left_out
        self._meanings = ties.Meanings(self._nodes("Predicate"))
        # The entities that were ever merged with one another, and for each such set, its members and their claims.
        self._merged, self._described = _Sets(), dict[int, set[str]]()
        self._note_entities()
        self._turned_in: defaultdict[str, list[int]] = defaultdict(list)
        for change in spool.nodes("Change"):
            for each in orjson.loads(change.get("turned", "{}")):
                self._turned_in[each].append(change["seq"])
        # Each is the ids of some whole parts.
        self.batches = self._batches(self._parts())

    def _nodes(self, label: str) -> Iterator[Row]:
        return (node for node in self._spool.nodes(label) if (label, node["uid"]) not in self._left_out)

    def _note_entities(self) -> None:
        claims = [
            (each["id"], ties.ends(each)) for each in self._nodes("Claim") if each["about"] in ties.ABOUT_ENTITIES
        ]
        for _, ends in claims:
            self._merged.join(ends[0], ends[-1])
        for claim_id, ends in claims:
            self._described.setdefault(self._merged.root(ends[0]), set()).update((claim_id, *ends))

    def _parts(self) -> _Sets:
        parts, undeclared = _Sets(), set()
        for claim in self._nodes("Claim"):
            tied: list[Hashable] = [*ties.tied_ids(claim)]
            if (topic := ties.topic_of(claim)) is not None:
                tied.append(slots.of_topic("", topic))
            for predicate, subject in self._meanings.groups(claim):
                tied.append(group := (predicate, self._merged.root(subject)))
                if self._meanings.was_undeclared(predicate):
                    # It takes two claims to contest a version.
                    tied += [(predicate,)] * (hash(group) in undeclared)
                    undeclared.add(hash(group))
            for each in tied:
                parts.join(claim["id"], each)
        return parts

    def _batches(self, parts: _Sets) -> list[list[str]]:
        """Parts that began at about one time go together, since they share changes and entities."""
        members: defaultdict[int, list[str]] = defaultdict(list)
        for label in LEDGER[1:]:
            for uid in self._spool.uids(label):
                if (label, uid) not in self._left_out:
                    members[parts.root(item_id := uid.partition("/")[2])].append(item_id)
        batches: list[list[str]] = []
        for some in members.values():
            if not batches or len(batches[-1]) + len(some) > BATCH:
                batches.append([])
            batches[-1] += some
        return batches

    def load(self, batch: list[str]) -> Part:
        spool = self._spool
        graph = spool.graph(map(spool.key, batch))
        named = {each for claim in graph.nodes["Claim"].values() for each in ties.ends(claim)}
        context = named.union(*(self._described.get(root, ()) for root in set(map(self._merged.root, named))))
        context.difference_update(batch)
        for label, nodes in spool.graph(map(spool.key, context)).nodes.items():
            graph.nodes[label] |= nodes
        graph.nodes["Predicate"] = {
            node["uid"]: node for node in self._meanings.needed_by(graph.nodes["Claim"].values())
        }
        numbers = set()
        for node in (node for label in LEDGER for node in graph.nodes[label].values()):
            numbers.update([ties.change_of(node), *self._turned_in.get(ids.short_hash(node["id"]), ())])
        for change in map(spool.change, numbers):
            # Without its long lists, which a replay makes anew.
            needed = (name for name in (*chain.COVERED, "previous_hash") if name not in ("digests", "erased"))
            graph.nodes["Change"][change["uid"]] = {name: change[name] for name in needed if name in change}
        return Part(graph, context)
