"""Checks a space's changes against the hash chain, and its ledger nodes against the changes."""

from collections import defaultdict
from typing import Any

import orjson

from kg import chain, ids, slots
from kg.audit.change_lists import touched_by
from kg.audit.graph import LEDGER, VERSIONS, Key, id_in, label_of
from kg.audit.spool import Spool
from kg.audit.ties import references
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


def matches_its_digest(label: str, node: Row) -> bool:
    content = {name: node[name] for name in CONTENT[label] if name in node}
    return _digest_is(node.get("digest"), node.get("salt"), content)


def matches_its_hash(change: Row) -> bool:
    return _digest_is(change.get("hash"), change.get("previous_hash"), chain.covered(change))


class Integrity:
    def __init__(self, spool: Spool, head: Head) -> None:
        self._spool = spool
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
        spool, sound, cleared = self._spool, 0, set[int]()
        previous: str | None = chain.GENESIS
        last = max(head.seq, spool.count("Change"))
        strangers, misquoted = set(spool.uids("Change")), []
        for seq in range(1, last + 1):
            strangers.discard(uid := slots.of_change(head.name, seq))
            if (change := spool.node("Change", uid)) is None:
                if seq <= head.seq:
                    self._fault("removed", "Change", str(seq), "The chain lacks this change.")
            elif not matches_its_hash(change) or change["seq"] != seq:
                self._fault("edited", "Change", str(seq), "It does not match its hash.")
            elif previous not in (None, change["previous_hash"]):
                self._fault("chain", "Change", str(seq), "It does not follow from the change before it.")
            else:
                sound += 1
                cleared.update(orjson.loads(change.get("cleared", "[]")))
                misquoted += _misquoted(change)
            previous = change.get("hash") if change else None
        for uid in sorted(strangers):
            self._fault("added", "Change", id_in(uid), "It is not in the chain.")
        if not self.faults and (sound, previous) != (head.seq, head.hash):
            self._fault("edited", "Space", head.name, "Its last change is not the one that the chain ends with.")
        self.contained = not self.faults
        for seq, name, is_gone in misquoted:
            if not (is_gone and seq in cleared):
                self._fault("edited", "Change", str(seq), f"Its {name} is not the one that was recorded.")

    def _check_ledger(self) -> None:
        spool, expected = self._spool, dict[str, int]()
        for change in spool.nodes("Change"):
            expected |= dict.fromkeys(orjson.loads(change["digests"]), change["seq"])
            for digest in orjson.loads(change.get("erased", "[]")):
                expected.pop(digest, None)
        unlisted = []
        for label in LEDGER:
            for node in spool.nodes(label):
                uid = node["uid"]
                if id_in(uid) != node.get("id") or expected.pop(str(node.get("digest")), None) is None:
                    unlisted.append((label, uid))
                elif not matches_its_digest(label, node):
                    self.damaged.add((label, uid))
                    self._fault("edited", label, id_in(uid), "Its content does not match its digest.")
        lossy = {seq: spool.change(seq) for seq in sorted(set(expected.values()))}
        self._lossy_changes = list(lossy.values())
        self._account_for(unlisted, lossy)
        wide = any(
            label == "Predicate" or (spool.node(label, uid) or {}).get("about") in ("merge", "entity")
            for label, uid in self.damaged
        )
        self.contained = not wide and all(change["operation"] in _LOCAL_OPERATIONS for change in lossy.values())

    def _account_for(self, unlisted: list[Key], lossy: dict[int, Row]) -> None:
        """A node that no change lists is forged, unless it stands in the place of one that is lost."""
        spool, explained = self._spool, set()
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
            if spool.node(*spool.key(item_id)) is None and label_of(item_id) in LEDGER:
                explained.add(seq)
                self.damaged.add(spool.key(item_id))
                self._fault("removed", label_of(item_id), item_id, f"Change {seq} recorded it, and nothing erased it.")
        for seq in sorted(lossy.keys() - explained):
            self._fault("removed", "Change", str(seq), "A node that it recorded is gone, and nothing erased it.")

    @property
    def has_losses(self) -> bool:
        return bool(self.damaged or self._lossy_changes)

    def unsound(self) -> set[Key]:
        """What a replay must do without: the bad nodes, and all that refers to one or to a lost one."""
        spool, found = self._spool, self.forged | self.damaged
        if not (self.forged or self.has_losses):
            return set()
        dependents = defaultdict(list)
        for label in ("Claim", "Event"):
            for node in spool.nodes(label):
                for each in references(node) if (label, node["uid"]) not in found else ():
                    dependents[spool.key(each)].append((label, node["uid"]))
        found.update(key for key in dependents if spool.node(*key) is None)
        waiting = list(found)
        while waiting:
            more = [key for key in dependents.pop(waiting.pop(), ()) if key not in found]
            found.update(more)
            waiting += more
        return found

    def beyond_repair(self, unsound: set[Key]) -> set[str]:
        """The groups of versions that rested on what is damaged. Rebuilding them would lose what they still say."""
        lost = {uid for label, uid in unsound - self.forged}
        suspects = {each for change in self._lossy_changes for each in touched_by(change)}
        return {
            group_of(row["node"])
            for label in VERSIONS
            for row in self._spool.rows(label)
            if id_in(row["node"]["uid"]) in suspects or any(edge[1] in lost for edge in row["edges"])
        }


def _misquoted(change: Row) -> list[tuple[int, str, bool]]:
    """Its reason and actor, if not as recorded, each with whether it is gone as an erasure would leave it."""
    found = []
    for name, salt in (("reason", "salt"), ("actor", "actor_salt")):
        is_gone = name not in change and salt not in change
        never_had = is_gone and f"{name}_digest" not in change
        if not (never_had or _digest_is(change.get(f"{name}_digest"), change.get(salt), change.get(name))):
            found.append((change["seq"], name, is_gone))
    return found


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
