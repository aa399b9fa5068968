"""Checks a space's changes against the hash chain, and its ledger nodes against the changes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import orjson

from kg import chain, ids, slots
from kg.audit.graph import LEDGER, VERSIONS, Graph, Key, id_in, label_of
from kg.audit.replay import touched_by
from kg.records import Claim, Head
from kg.schemas.audit import Fault
from kg.stores.base import Row

CONTENT = {
    "Claim": Claim.CONTENT,
    "Entity": ("id", "first_name", "named_by", "recorded_from"),
    "Event": (
        "id",
        "text",
        "role",
        "author",
        "session",
        "occurred_at",
        "utc_offset_minutes",
        "change",
        "recorded_from",
        "details",
    ),
    "Predicate": ("id", "recorded_from", "name", "source", "cardinality", "stands_for", "inverse", "opposite"),
}
# What these lose can be told from the versions that they touched. Any other change may bear on the whole space.
_LOCAL_OPERATIONS = ("add_knowledge", "add_memories", "add_events", "extract", "end", "correct")


def _digest_is(expected: Any, salt: Any, *content: Any) -> bool:
    try:
        return bool(chain.digest(salt, *content) == expected)
    except TypeError:  # A value of a type that the service never stores.
        return False


def references(node: Row) -> list[str]:
    """The ids of the ledger nodes that a claim or event cannot be replayed without."""
    details = orjson.loads(node.get("details", "{}"))
    linked = [each for name in ("sources", "premises", "mentions") for each in details.get(name, ())]
    return [
        *linked,
        *filter(None, [details.get("restates"), *(node.get(name) for name in ("target", "subject", "object"))]),
    ]


def with_dependents(graph: Graph, keys: Iterable[Key], unreadable: Iterable[Key] = ()) -> set[Key]:
    found, skipped = set(keys), set(unreadable)
    dependents = defaultdict(list)
    for label in ("Claim", "Event"):
        for uid, node in graph.nodes[label].items():
            for each in references(node) if (label, uid) not in skipped else ():
                dependents[label_of(each), graph.uid(each)].append((label, uid))
    waiting = list(found)
    while waiting:
        more = [key for key in dependents.pop(waiting.pop(), ()) if key not in found]
        found.update(more)
        waiting += more
    return found


class Integrity:
    def __init__(self, graph: Graph, head: Head) -> None:
        self._graph = graph
        self.faults: list[Fault] = []
        # Ledger nodes that no change recorded, and those that are not as they were recorded.
        self.forged: set[Key] = set()
        self.damaged: set[Key] = set()
        # False if the damage may bear on any version, so that none can be checked.
        self.contained = True
        self._lossy_changes: list[Row] = []
        self._check_chain(head)
        if self.contained:
            self._check_ledger()

    def _fault(self, kind: Any, label: str, name: str, detail: str, repairable: bool = False) -> None:
        self.faults.append(Fault(kind=kind, node=label, id=name, detail=detail, repairable=repairable))

    def _check_chain(self, head: Head) -> None:
        changes, previous = dict(self._graph.nodes["Change"]), chain.GENESIS
        sound = []
        for seq in range(1, max(head.seq, len(changes)) + 1):
            change = changes.pop(slots.of_change(head.name, seq), None)
            if change is None:
                if seq <= head.seq:
                    self._fault("removed", "Change", str(seq), "The chain lacks this change.")
            elif (
                not _digest_is(change.get("hash"), change.get("previous_hash"), chain.covered(change))
                or change["seq"] != seq
            ):
                self._fault("edited", "Change", str(seq), "It does not match its hash.")
            elif previous not in (None, change["previous_hash"]):
                self._fault("chain", "Change", str(seq), "It does not follow from the change before it.")
            else:
                sound.append(change)
            previous = change.get("hash") if change else None  # type: ignore[assignment]
        for uid in changes:
            self._fault("added", "Change", id_in(uid), "It is not in the chain.")
        if not self.faults and (len(sound), previous) != (head.seq, head.hash):
            self._fault("edited", "Space", head.name, "Its last change is not the one that the chain ends with.")
        self.contained = not self.faults
        cleared = {seq for change in sound for seq in orjson.loads(change.get("cleared", "[]"))}
        for change in sound:
            for name, salt in (("reason", "salt"), ("actor", "actor_salt")):
                gone = (
                    name not in change
                    and salt not in change
                    and (change["seq"] in cleared or f"{name}_digest" not in change)
                )
                if not (gone or _digest_is(change.get(f"{name}_digest"), change.get(salt), change.get(name))):
                    self._fault("edited", "Change", str(change["seq"]), f"Its {name} is not the one that was recorded.")

    def _check_ledger(self) -> None:
        graph, changes = self._graph, self._graph.nodes["Change"].values()
        erased = {digest for change in changes for digest in orjson.loads(change.get("erased", "[]"))}
        expected = {
            digest: change for change in changes for digest in orjson.loads(change["digests"]) if digest not in erased
        }
        unlisted = []
        for label in LEDGER:
            for uid, node in graph.nodes[label].items():
                content = {name: node[name] for name in CONTENT[label] if name in node}
                is_listed = (
                    uid == graph.uid(str(node.get("id"))) and expected.pop(str(node.get("digest")), None) is not None
                )
                if not is_listed:
                    unlisted.append((label, uid))
                elif not _digest_is(node["digest"], node.get("salt"), content):
                    self.damaged.add((label, uid))
                    self._fault("edited", label, id_in(uid), "Its content does not match its digest.")
        lossy = {change["seq"]: change for change in expected.values()}
        self._lossy_changes = list(lossy.values())
        self._account_for(unlisted, lossy)
        wide = any(
            label == "Predicate" or graph.nodes[label].get(uid, {}).get("about") in ("merge", "entity")
            for label, uid in self.damaged
        )
        self.contained = not wide and all(change["operation"] in _LOCAL_OPERATIONS for change in lossy.values())

    def _account_for(self, unlisted: list[Key], lossy: dict[int, Row]) -> None:
        """A node that no change lists is forged, unless it stands in the place of one that is lost."""
        graph, explained = self._graph, set()
        listed = {each: seq for seq, change in lossy.items() for each in _ids_of(change)}
        for label, uid in unlisted:
            item_id = id_in(uid)
            seq = listed.get(item_id) or (ids.change_of(item_id) if ids.could_be_ours(item_id, item_id[:1]) else None)
            if seq in lossy:
                explained.add(seq)
                self.damaged.add((label, uid))
                self._fault("edited", label, item_id, f"It is not what change {seq} recorded.")
            else:
                self.forged.add((label, uid))
                self._fault("added", label, item_id, "No change recorded it.", repairable=True)
        for item_id, seq in listed.items():
            if graph.item(item_id) is None and label_of(item_id) in LEDGER:
                explained.add(seq)
                self.damaged.add((label_of(item_id), graph.uid(item_id)))
                self._fault("removed", label_of(item_id), item_id, f"Change {seq} recorded it, and nothing erased it.")
        for seq in sorted(lossy.keys() - explained):
            self._fault("removed", "Change", str(seq), "A node that it recorded is gone, and nothing erased it.")

    @property
    def has_losses(self) -> bool:
        return bool(self.damaged or self._lossy_changes)

    def unsound(self) -> set[Key]:
        """What a replay must do without."""
        graph, bad = self._graph, self.forged | self.damaged
        if not (self.forged or self.has_losses):
            return set()
        intact = (
            node for label in ("Claim", "Event") for uid, node in graph.nodes[label].items() if (label, uid) not in bad
        )
        lost = {
            (label_of(each), graph.uid(each))
            for node in intact
            for each in references(node)
            if graph.item(each) is None
        }
        return with_dependents(graph, bad | lost, unreadable=bad)

    def beyond_repair(self, unsound: set[Key]) -> set[str]:
        """The groups of versions that rested on what is damaged. Rebuilding them would lose what they still say."""
        graph, lost = self._graph, {uid for label, uid in unsound - self.forged}
        suspects = {graph.uid(each) for change in self._lossy_changes for each in touched_by(change)}
        return {
            group_of(node)
            for label in VERSIONS
            for uid, node in graph.nodes[label].items()
            if uid in suspects or any(edge[1] in lost for edge in graph.edges.get((label, uid), ()))
        }


def group_of(version: Row) -> str:
    return str(version.get("key")).rsplit("/", 2)[0]


def _ids_of(change: Row) -> list[str]:
    """The ledger nodes that a change is known to have recorded."""
    try:
        outcome, entities = orjson.loads(change["outcome"]), orjson.loads(change["touched"])[0]
        named = [*outcome["ids"], *outcome["held"], *entities, *touched_by(change)]
    except (ValueError, LookupError, TypeError):
        return []
    return [
        each
        for each in named
        if isinstance(each, str) and (label_of(each) == "Event" or ids.change_of(each) == change["seq"])
    ]
