"""Erasure: the one operation that rewrites the past. The space becomes what it would be had that never been said."""

from collections import Counter
from functools import partial

import orjson

from kg import ids, instants, slots
from kg.audit import receipts
from kg.audit.differences import Difference, by_label, mend, run_rows
from kg.audit.erasure_scope import Scope
from kg.audit.finder import Finder
from kg.audit.graph import DERIVED, LABELS, VERSIONS, id_in, pages
from kg.audit.rewriting import Rewriting
from kg.directory import Directory
from kg.engine import Call, SpaceMemo, lock
from kg.errors import Clash, Invalid, KgError, NotFound
from kg.reading import items, present
from kg.records import Entity, Head, Version, to_json
from kg.schemas.audit import Erase, Erasure, Receipt
from kg.schemas.fields import MOST_ITEMS
from kg.schemas.writes import Write
from kg.stores.base import Row, Run
from kg.writing.commit import collector_paused, commit
from kg.writing.contradictions import reopen
from kg.writing.draft import Draft

_COUNTED = {
    "Event": "events",
    "Claim": "claims",
    "Knowledge": "knowledge",
    "Memory": "memories",
    "Entity": "entities",
    "Conflict": "conflicts",
}
_MOST_IDS = 100_000
_NODES_A_STEP = 5000
# With more, the store is slower to look for each than to give everything.
_MOST_SOUGHT = 200


def erase(call: Call, request: Erase) -> Erasure:
    """Remove items, entities with all that is said of them, or the whole space, on both time axes and for good.

    It is a dry run unless `dry_run` is false.
    """
    if request.whole_space == bool(request.ids or request.entities):
        raise Invalid("ids", "give `ids` or `entities`, or else `whole_space`")
    store = call.engine.store
    call.engine.recall.served.flush()
    if request.whole_space:
        return _erase_space(call, request)
    # Planned with no lock, so that writers wait only for the rewriting, unless one of them comes in between.
    before = store.write(lambda run: lock(run, call.space, call.restoring))
    try:
        with collector_paused():
            early = _Plan(call, store.read, before, request)
    except Exception:
        # It may have seen half of a change.
        if store.write(lambda run: lock(run, call.space, call.restoring)).hash == before.hash:
            raise
        early = None

    def planned(run: Run, head: Head) -> _Plan:
        return (
            early
            if early and (head.birth, head.hash) == (before.birth, before.hash)
            else _Plan(call, run, head, request)
        )

    if request.dry_run:
        return store.write(lambda run: planned(run, lock(run, call.space))).preview()
    store.expect_erasure()
    made: list[tuple[_Plan, Receipt]] = []
    write = Write(reason=request.reason, actor=request.actor, if_seq=request.if_seq)

    def fill(draft: Draft) -> None:
        plan = planned(draft.run, draft.head)
        write.reason, write.actor = plan.reason, plan.actor
        made[:] = [(plan, plan.carry_out(draft))]

    commit(call, "erase", write, fill)
    call.engine.recall.erased()
    plan, receipt = made[0]
    return plan.reply(dry_run=False, receipt=receipt)


def _item_ids(run: Run, head: Head, request: Erase) -> list[str]:
    directory, item_ids = Directory(run, head.name, instants.LATEST), list(request.ids)
    for name in request.entities:
        if (entity := directory.find(name, "entities")) is None:
            raise NotFound(f"entities: no entity is known as {name!r}")
        item_ids.append(entity.id)
    return item_ids


class _Plan:
    """All that an erasure will write to the ledger and the graph. Once made, it reads them no more."""

    def __init__(self, call: Call, run: Run, head: Head, request: Erase) -> None:
        self._call, self._head = call, head
        finder = Finder(run, head.name)
        self._graph = finder.graph
        self.scope = scope = Scope(finder, _item_ids(run, head, request), instants.LATEST)
        rewriting = Rewriting(finder, head, scope.keys, call.engine.store.browsable)
        self._right, self._found = rewriting.right, rewriting.differences
        self._gone = sorted(scope.keys | {each.key for each in self._found if each.right is None})
        self._ids = [id_in(uid) for label, uid in self._gone if label in _COUNTED]
        self._counts = dict(Counter(_COUNTED[label] for label, _ in self._gone if label in _COUNTED))
        self._sources = scope.sources_left()
        # Its own reason must not keep what it erases.
        self.reason = None if scope.holds_its_text(request.reason or "") else request.reason
        self.actor = None if scope.names_an_erased_entity(request.actor or "") else request.actor
        self._rewritten, self._cleared = ([], []) if request.dry_run else self._changes(finder, set(self._ids))

    def reply(self, dry_run: bool, receipt: Receipt | None = None) -> Erasure:
        seq = self._head.seq + (not dry_run)
        listed = {
            "ids": self._ids[:_MOST_IDS],
            "sources": self._sources,
            "namesakes": [each for each in self.scope.namesakes if each not in self._ids],
        }
        return Erasure(dry_run=dry_run, seq=seq, counts=self._counts, items=[], reopened=[], receipt=receipt, **listed)

    def preview(self) -> Erasure:
        read, space, reply = self._call.engine.store.read, self._head.name, self.reply(dry_run=True)
        directory, shown = Directory(read, space, instants.LATEST), self._ids[:MOST_ITEMS]
        reply.items = list(items.fetch(read, space, directory, self._call.engine.clock(), shown).values())
        directory.entities |= {node["id"]: Entity.from_row(node) for node in self._right.nodes["Entity"].values()}
        reply.reopened = [present.fact(Version.from_row(node), directory) for node in self._reopened()[:MOST_ITEMS]]
        return reply

    def _reopened(self) -> list[Row]:
        """The versions that stand once it is done, and that do not stand now."""
        changed = (
            each
            for each in self._found
            if each.label in VERSIONS and (each.kind == "removed" or "recorded_to" in each.properties)
        )
        return [each.right for each in changed if each.right and "recorded_to" not in each.right]

    def carry_out(self, draft: Draft) -> Receipt:
        graph, run, erased = self._graph, draft.run, set(self._ids)
        others = [each for each in self._found if each.label != "Change"]
        mend(run, [*others, *(Difference("added", *key) for key in self.scope.keys)], self._call.engine.store.browsable)
        run_rows(run, "audit/put:Change", self._rewritten)
        _strike_from_logs(run, graph.space, erased, self.scope)
        run_rows(run, "audit/delete:Use", draft.uids(erased))
        receipts.strike_sources(run, graph.space, erased)
        if any(run_rows(run, f"audit/present:{label}", uids) for label, uids in by_label(self._gone).items()):
            raise KgError("something was still there after it had been deleted, so nothing was erased")

        digests = sorted(graph.nodes[label][uid]["digest"] for label, uid in self.scope.keys)
        draft.sealed_with = {"erased": to_json(digests), "cleared": to_json(self._cleared)}
        draft.rewrites, draft.memo = True, SpaceMemo(graph.space)
        draft.memo.declarations.catch_up(run, draft.head.declared_seq)
        # What has reopened is weighed again from now on: its conclusions, and the memories that came after it.
        reopened = [
            edge[1]
            for node in self._reopened()
            for edge in self._right.edges[("Knowledge" if "predicate" in node else "Memory"), node["uid"]]
            if edge[0] == "SUPPORTED_BY" and edge[3] is None
        ]
        claims = draft.load("writes/load_claims", uids=reopened)
        draft.stir(claims)
        reopen(draft, [claim for claim in claims if claim.about == "memory" and "restates" not in claim.details])
        scope = "entities" if self.scope.has_entities else "items"
        return receipts.issue(
            self._call,
            run,
            scope,
            self._counts,
            self._sources,
            draft.seq,
            digests=[graph.nodes[label][uid]["digest"] for label, uid in self.scope.to_erase_again()],
        )

    def _changes(self, finder: Finder, erased: set[str]) -> tuple[list[Row], list[int]]:
        """The changes that are rewritten, and the numbers of those that lose their reason or actor."""
        graph, scope = self._graph, self.scope
        noted = finder.changes_where("reason", scope.is_quoted_in) | finder.changes_listing(erased)
        if scope.has_entities:
            noted |= finder.changes_where("actor", scope.names_an_erased_entity)
        finder.fetch("Change", noted)
        relisted = {each.uid: each.right for each in self._found if each.label == "Change" and each.right}
        times = {graph.nodes[label][uid]["recorded_from"] for label, uid in scope.keys}
        hashes = set(map(ids.short_hash, erased))
        rewritten, cleared = [], []
        for uid, stored in sorted(graph.nodes["Change"].items()):
            change = relisted.get(uid, stored)
            outcome, touched = (orjson.loads(change[name]) for name in ("outcome", "touched"))
            involved = change["recorded_at"] in times or not hashes.isdisjoint(orjson.loads(change.get("turned", "{}")))
            involved = (
                involved
                or not erased.isdisjoint(
                    [*outcome["ids"], *outcome["closed"], *orjson.loads(stored["outcome"])["closed"]]
                )
                or scope.is_quoted_in(change.get("reason", ""))
            )
            drop = ["reason", "salt", "request_digest"] * involved
            drop += ["actor", "actor_salt"] * scope.names_an_erased_entity(change.get("actor", ""))
            kept = {
                name: [each for each in listed if each not in erased]
                for name, listed in outcome.items()
                if name != "truncated"
            }
            lists = {
                "outcome": to_json(outcome | kept | ({"notices": []} if involved else {})),
                "touched": to_json([[each for each in listed if each not in erased] for listed in touched]),
            }
            change = {name: value for name, value in (change | lists).items() if name not in drop}
            cleared += [change["seq"]] * bool(drop)
            rewritten += [change] * (change != stored)
        return rewritten, cleared


def _strike_from_logs(run: Run, space: str, erased: set[str], scope: Scope) -> None:
    """Jobs and the log of what was served hold ids, which a caller may choose, and names of sessions and actors."""
    sought = None if scope.has_entities or len(erased) > _MOST_SOUGHT else sorted(erased)
    for label in ("Job", "Served"):
        rewritten = []
        for node in (row["node"] for row in pages(run, space, f"audit/log_entries:{label}", ids=sought)):
            names = [name for name in ("session", "actor") if scope.names_an_erased_entity(node.get(name, ""))]
            planned = (each for _, some, _ in orjson.loads(node.get("planned", "[]")) for each in some)
            if not names and erased.isdisjoint([*node["ids"], *node.get("held", ()), *planned]):
                continue
            node |= {
                name: [each for each in node[name] if each not in erased] for name in ("ids", "held") if name in node
            }
            if "pack" in node:
                node["pack"] = to_json([each for each in orjson.loads(node["pack"]) if each["id"] not in erased])
            drop = [*names, "notices", "planned", *["session"] * (not node["ids"])]
            rewritten.append({name: value for name, value in node.items() if name not in drop} | {"erased": True})
        run_rows(run, f"audit/put:{label}", rewritten)


def _erase_space(call: Call, request: Erase) -> Erasure:
    store, space = call.engine.store, call.space
    bounds = slots.all_uids(space)
    if not (rows := store.read("reads/space", space=space)):
        raise NotFound(f"there is no space {space!r}", code="space_not_found")
    seq = rows[0]["node"]["seq"]
    if request.if_seq not in (None, seq):
        raise Clash(f"the space is at change {seq}, not {request.if_seq}", code="space_changed", seq=seq)
    counts = {name: store.read(f"audit/count:{label}", **bounds)[0]["count"] for label, name in _COUNTED.items()}
    reply = Erasure(
        dry_run=request.dry_run, seq=seq, counts=counts, ids=[], items=[], reopened=[], sources=[], receipt=None
    )
    if request.dry_run:
        return reply
    store.expect_erasure()
    # From here on nothing can read it or write to it, so it can go in steps, and a second call finishes a first.
    store.write(lambda run: run("audit/start_erasing", space=space))

    def delete_some(label: str, run: Run) -> int:
        return int(run(f"audit/delete_some:{label}", limit=_NODES_A_STEP, **bounds)[0]["count"])

    def finish(run: Run) -> Receipt:
        run("audit/delete_space", space=space)
        receipts.strike_sources(run, space, None)
        return receipts.issue(call, run, "space", counts, [], None, birth=rows[0]["node"]["birth"])

    # Those with the most edges go last, when they have none left.
    for label in ("Job", "Served", "Use", *DERIVED, *reversed([each for each in LABELS if each not in DERIVED])):
        while store.write(partial(delete_some, label)):
            pass
    reply.receipt = store.write(finish)
    call.engine.recall.erased()
    return reply
