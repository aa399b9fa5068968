"""Puts a part of the ledger through the write path again, change by change, to get the graph that follows from it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from kg import ids
from kg.audit.change_lists import share
from kg.audit.graph import LEDGER, Graph, Key, id_in, identity
from kg.audit.stand_in import StandIn
from kg.engine import SpaceMemo
from kg.predicates import Meaning
from kg.records import Claim, Entity, Head, Version
from kg.stores.base import Row
from kg.writing import entity_states
from kg.writing.amendment import reamend
from kg.writing.draft import Draft
from kg.writing.outcome import Outcome
from kg.writing.persist import persist
from kg.writing.predicates import redeclare
from kg.writing.recompute import recompute
from kg.writing.review import note_rejections
from kg.writing.withdrawal import release, revise_after

# The stored ids of the nodes with an identity, in order.
KnownIds = Callable[[str | None], Sequence[str]]
# The ids that a change gave to versions, and that no other part has a use for.
SpareIds = Callable[[int], list[str]]


@dataclass
class Part:
    """Ledger nodes that no tie leaves (see `ties.py`), with the changes that moved them."""

    graph: Graph
    # The entities that its statements name, and the claims about those. They are needed, but are of other parts.
    context: set[str] = field(default_factory=set)


@dataclass
class Replayed:
    graph: Graph
    # By the number of each change, the part's share in its lists.
    shares: dict[int, Row]


def replay(
    part: Part, head: Head, known: KnownIds, left_out: Collection[Key] = (), spare: SpareIds | None = None
) -> Replayed:
    """What is computed again gets the id that it has in the store.

    With `spare`, so does a version that differs from the stored one, or that the store has lost.
    """
    graph = _Replay(part.graph, head, known, left_out, spare).run()
    shares = {change["seq"]: share(change, part.context) for change in graph.nodes["Change"].values()}
    names = [(node, graph.edges.pop(("Name", uid))) for uid, node in graph.nodes["Name"].items()]
    graph.nodes |= {"Change": {}, "Predicate": {}, "Name": {}}
    for node, edges in names:
        if id_in(edges[0][1]) not in part.context:
            uid = next(map(graph.uid, known(identity("Name", node, edges))), node["uid"])
            graph.nodes["Name"][uid], graph.edges["Name", uid] = node | {"uid": uid}, edges
    for label, uid in map(graph.key, part.context):
        graph.nodes[label].pop(uid, None)
        graph.edges.pop((label, uid), None)
    return Replayed(graph, shares)


class _Draft(Draft):
    known: KnownIds
    conflicts_named: Counter[str | None]

    def open_conflict(self, kind: str, claims: Iterable[str], **more: Any) -> str:
        super().open_conflict(kind, claims, **more)
        node = self.opened_conflicts[-1]
        key = identity("Conflict", node)
        node["id"] = next(iter(self.known(key)[self.conflicts_named[key] :]), node["id"])
        self.conflicts_named[key] += 1
        return str(node["id"])


class _Replay:
    def __init__(
        self, stored: Graph, head: Head, known: KnownIds, left_out: Collection[Key], spare: SpareIds | None
    ) -> None:
        self._stored, self._head, self._known, self._spare = stored, head, known, spare
        self._store, self._memo, self._declared_seq = StandIn(head.name), SpaceMemo(head.name), 0
        self._recorded: defaultdict[tuple[int, str], list[Row]] = defaultdict(list)
        self._by_hash: dict[str, Row] = {}
        for label in LEDGER:
            for uid, node in sorted(stored.nodes[label].items()):
                if (label, uid) not in left_out:
                    self._recorded[node["recorded_from"], label].append(node)
                    self._by_hash[ids.short_hash(node["id"])] = node

    def run(self) -> Graph:
        for _, change in sorted(self._stored.nodes["Change"].items()):
            self._redo(change)
        return self._store.graph

    def _redo(self, change: Row) -> None:
        at = change["recorded_at"]
        draft = _Draft(self._store, replace(self._head, seq=change["seq"] - 1), self._memo, at, at)
        draft.known, draft.conflicts_named = self._known, Counter()
        self._memo.declarations.catch_up(self._store, self._declared_seq)
        self._append(draft)
        self._turn(draft, orjson.loads(change.get("turned", "{}")))
        revision = recompute(draft, derive=False)
        self._rename(revision.created, draft.seq)
        persist(draft, revision, change | Outcome(draft, revision).properties(), browsable=False)
        self._declared_seq = draft.seq if draft.declared else self._declared_seq

    def _append(self, draft: Draft) -> None:
        for node in self._recorded[draft.at, "Entity"]:
            draft.directory.look_up([node["first_name"]])
            draft.directory.add_name(Entity(node["id"], node["first_name"], draft.at), node["first_name"])
            draft.born[node["id"]] = node["named_by"]
        for meaning in map(Meaning.from_row, self._recorded[draft.at, "Predicate"]):
            if meaning != draft.meaning(meaning.name):
                redeclare(draft, meaning)
            draft.declared[meaning.name] = meaning
        for node in self._recorded[draft.at, "Event"]:
            place = f"{draft.space}/{ids.sortable_time(node['occurred_at'])}/"
            key = node["key"] if str(node.get("key")).startswith(place) else place + ids.short_hash(node["id"])
            recorded = {name: value for name, value in node.items() if name not in ("recorded_to", "retracted_in")}
            draft.events.append(recorded | {"key": key, "space": draft.space})
            draft.event_mentions += [(node["id"], each) for each in orjson.loads(node["details"])["mentions"]]
        for node in self._recorded[draft.at, "Claim"]:
            claim = Claim.from_row({name: node[name] for name in Claim.CONTENT if name in node})
            draft.claims[claim.id] = claim
            draft.new_claims.append(claim)
            if claim.about in ("entity", "merge") and claim.live:
                entity_states.add_claim(draft, claim)
        premises = {each for claim in draft.new_claims for each in claim.details.get("premises", ())}
        draft.load_by_id(premises)
        for premise in (draft.claims[each] for each in premises if not draft.claims[each].followed):
            premise.followed = True
            draft.refile(premise)
        reamend(draft, {claim.target for claim in draft.new_claims if claim.about == "amendment" and claim.target})

    def _turn(self, draft: Draft, turned: dict[str, Any]) -> None:
        nodes = [(self._by_hash[each], status) for each, status in turned.items() if each in self._by_hash]
        draft.load_by_id(node["id"] for node, _ in nodes)
        for node, status in (each for each in nodes if each[1] != "live"):
            if node["id"] in draft.claims:
                draft.turn(draft.claims[node["id"]], status)
            else:
                draft.turned[node["id"]] = status
                draft.retracted_events.append(node)
        claims = [draft.claims[node["id"]] for node, status in nodes if status != "live" and node["id"] in draft.claims]
        revise_after(draft, claims)
        note_rejections(draft, claims)
        release(
            draft, [draft.claims[each] for each in sorted(node["id"] for node, status in nodes if status == "live")]
        )

    def _rename(self, created: list[Version], seq: int) -> None:
        strangers = []
        for version in created:
            times = {name: getattr(version, name) for name in ("valid_from", "valid_to", "recorded_from")}
            if known := self._known(identity("Knowledge", times | {"fact_key": version.fact_key})):
                version.id = known[0]
            else:
                strangers.append(version)
        if strangers and self._spare:
            spare = sorted(set(self._spare(seq)) - {version.id for version in created})
            for version in strangers:
                version.id = next(
                    (spare.pop(n) for n, each in enumerate(spare) if each[0] == version.id[0]), version.id
                )
