"""Undo is a new change: it retracts what the old ones recorded, and lets what they retracted count again."""

from dataclasses import replace

import orjson

from kg import ids, slots
from kg.errors import Clash, NotFound
from kg.predicates import Meaning
from kg.records import Claim
from kg.stores.base import Row
from kg.writing.contradictions import reconsider
from kg.writing.draft import Draft
from kg.writing.events import append_event
from kg.writing.predicates import redeclare, use_predicate
from kg.writing.withdrawal import release, withdraw

_FINAL = ("erase", "repair")
_EVENT_CONTENT = ("text", "role", "author", "session", "occurred_at", "utc_offset_minutes")


def undo_changes(draft: Draft, numbers: list[int]) -> list[int]:
    """Gives the later changes that built on them."""
    if not numbers:
        return []
    changes = draft.run("writes/load_change", uids=[slots.of_change(draft.space, seq) for seq in numbers])
    if len(changes) < len(numbers):
        raise NotFound(f"this space has no change {numbers[0]}")
    if final := next((each for each in changes if each["operation"] in _FINAL), None):
        raise Clash(f"change {final['seq']} rewrote the past, and cannot be undone", code="not_undoable")
    recorded, turned = ({each for change in changes for each in change[name]} for name in ("recorded", "turned"))
    draft.load_by_id(recorded | turned)
    rows = draft.run("reads/items", uids=draft.uids((recorded | turned) - draft.claims.keys()))
    events = {row["node"]["id"]: row["node"] for row in rows}
    amendments = [claim for claim in draft.claims.values() if claim.id in recorded and claim.about == "amendment"]
    amended = {each for claim in amendments for each in (claim.target, claim.details.get("restates"))}
    built_on = draft.run("writes/load_built_on", uids=draft.uids(filter(None, recorded | amended)))
    later = {seq for row in built_on if (seq := ids.change_of(row["id"])) > min(numbers)}

    earlier: dict[Claim, str] = {}
    for claim in (draft.claims[each] for each in sorted(turned - recorded - events.keys())):
        if claim.turns[-1]["seq"] in numbers:
            earlier[claim] = replace(claim, turns=[turn for turn in claim.turns if turn["seq"] < min(numbers)]).status
        else:
            later.add(claim.turns[-1]["seq"])
    going = [draft.claims[each] for each in sorted(recorded - events.keys())]
    going += [claim for claim, status in earlier.items() if status != "live"]
    standing = [node for each, node in events.items() if each in recorded and node.get("recorded_to") is None]
    withdrawn = withdraw(draft, going, [node["id"] for node in standing])
    draft.retracted_events = [node | {"recorded_to": draft.at} for node in standing]

    returning = [node for each, node in events.items() if each not in recorded]
    release(
        draft,
        _founded(draft, [claim for claim, status in earlier.items() if status == "live" and not claim.live]),
    )
    for claim in (each for each, status in earlier.items() if status == "held"):
        content = {name: getattr(claim, name) for name in Claim.CONTENT if name not in ("id", "about", "recorded_from")}
        # A claim is held only from its start, so it comes back as a copy, which an erasure must be able to find.
        content["details"] = {"copy_of": claim.id} | claim.details
        draft.reply_ids.append(draft.add_claim(claim.about, **content).id)
    for node in returning:
        _record_again(draft, node)
    for change in sorted(changes, key=lambda change: -change["seq"]):
        _undeclare(draft, change)
    # What this undo reopens was closed by the very changes that it undoes, unless a later one built on them.
    if later := later - set(numbers):
        reconsider(draft, withdrawn)
    return sorted(later)


def _founded(draft: Draft, claims: list[Claim]) -> list[Claim]:
    """One whose sources have all been retracted since it was stays retracted."""
    sources = {each for claim in claims for each in claim.details.get("sources", ())}
    draft.load_by_id(sources)
    events = (row["node"] for row in draft.run("writes/load_events", uids=draft.uids(sources - draft.claims.keys())))
    gone_at = {node["id"]: node.get("recorded_to") for node in events}
    gone_at |= {each: draft.claims[each].recorded_to for each in sources if each in draft.claims}

    def has_lost(claim: Claim, source: str) -> bool:
        return (gone_at.get(source) or 0) > (claim.recorded_to or 0)

    return [
        each
        for each in claims
        if "sources" not in each.details or not all(has_lost(each, source) for source in each.details["sources"])
    ]


def _record_again(draft: Draft, node: Row) -> None:
    """An event has one record period, which earlier answers depend on, so it comes back as a copy."""
    content = {name: node[name] for name in _EVENT_CONTENT if node.get(name) is not None}
    content |= {"id": draft.ids.next(ids.EVENT), "change": draft.seq, "recorded_from": draft.at}
    append_event(draft, content, {"restates": node["id"]} | orjson.loads(node["details"]))
    draft.reply_ids.append(content["id"])


def _undeclare(draft: Draft, change: Row) -> None:
    after, before = (f"{draft.space}/{ids.after_change(ids.DECLARATION, change['seq'] - step)}" for step in (1, 0))
    declarations = draft.memo.declarations
    for meaning in (
        Meaning.from_row(row["node"]) for row in draft.run("reads/declarations", after=after, before=before)
    ):
        former = declarations.meaning(meaning.name, change["recorded_at"] - 1)
        if former != meaning == draft.meaning(meaning.name):
            redeclare(draft, former)
            if former.stands_for:
                use_predicate(draft, former.stands_for)
