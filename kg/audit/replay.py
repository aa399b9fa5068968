"""Puts a space's ledger through the write path again, change by change, to get the graph that follows from it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import orjson

from kg import ids
from kg.audit.graph import LEDGER, VERSIONS, Graph, Key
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


def replay(stored: Graph, head: Head, left_out: Collection[Key], keep_ids: bool) -> Graph:
    """What is computed again gets the id that it has in the store.

    With `keep_ids`, so does a version that differs from the stored one, or that the store has lost.
    """
    return _Replay(stored, head, left_out, keep_ids).run()


def _conflict_identity(node: Row) -> str:
    return repr([node.get(name) for name in ("recorded_from", "kind", "claims", "predicate", "judgement")])


def _version_identity(fact: str, *rest: object) -> str:
    return repr([fact, *rest])


class _Draft(Draft):
    conflict_ids: defaultdict[str, list[str]]

    def open_conflict(self, kind: str, claims: Iterable[str], **more: Any) -> str:
        super().open_conflict(kind, claims, **more)
        node = self.opened_conflicts[-1]
        if known := self.conflict_ids[_conflict_identity(node)]:
            node["id"] = known.pop(0)
        return str(node["id"])


class _Replay:
    def __init__(self, stored: Graph, head: Head, left_out: Collection[Key], keep_ids: bool) -> None:
        self._stored, self._head, self._keep_ids = stored, head, keep_ids
        self._store, self._memo, self._declared_seq = StandIn(head.name), SpaceMemo(head.name), 0
        self._recorded: defaultdict[tuple[int, str], list[Row]] = defaultdict(list)
        self._by_hash: dict[str, Row] = {}
        for label in LEDGER:
            for uid, node in stored.nodes[label].items():
                if (label, uid) not in left_out:
                    self._recorded[node["recorded_from"], label].append(node)
                    self._by_hash[ids.short_hash(node["id"])] = node
        self._conflict_ids: defaultdict[str, list[str]] = defaultdict(list)
        for uid, node in stored.nodes["Conflict"].items():
            self._conflict_ids[_conflict_identity(node)].append(uid.partition("/")[2])
        self._version_ids: dict[str, str] = {}
        for label in VERSIONS:
            for uid, node in stored.nodes[label].items():
                fact = str(node.get("fact_key")).rpartition("/")[0]
                times = (node.get(name) for name in ("valid_from", "valid_to", "recorded_from"))
                self._version_ids.setdefault(_version_identity(fact, *times), uid.partition("/")[2])

    def run(self) -> Graph:
        for change in self._stored.nodes["Change"].values():
            self._redo(change)
        return self._store.graph

    def _redo(self, change: Row) -> None:
        at = change["recorded_at"]
        draft = _Draft(self._store, replace(self._head, seq=change["seq"] - 1), self._memo, at, at)
        draft.conflict_ids = self._conflict_ids
        self._memo.declarations.catch_up(self._store, self._declared_seq)
        self._append(draft)
        self._turn(draft, orjson.loads(change.get("turned", "{}")))
        revision = recompute(draft, derive=False)
        self._rename(revision.created, change)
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

    def _rename(self, created: list[Version], change: Row) -> None:
        strangers = []
        for version in created:
            if known := self._version_ids.get(
                _version_identity(version.fact, version.valid_from, version.valid_to, version.recorded_from)
            ):
                version.id = known
            else:
                strangers.append(version)
        if strangers and self._keep_ids:
            taken = {version.id for version in created}
            listed = sorted(
                each for each in touched_by(change) if each not in taken and ids.could_be_ours(each, each[:1])
            )
            spare = [each for each in listed if ids.change_of(each) == change["seq"]]
            for version in strangers:
                version.id = next(
                    (spare.pop(n) for n, each in enumerate(spare) if each[0] == version.id[0]), version.id
                )


def touched_by(change: Row) -> list[str]:
    try:
        return [each for each in orjson.loads(change["touched"])[1] if isinstance(each, str)]
    except (ValueError, LookupError, TypeError):
        return []
