"""Stores a finished draft and its revision, and extends the hash chain."""

from collections import defaultdict
from dataclasses import asdict

from kg import chain, ids, instants, slots
from kg.directory import lookup_key
from kg.reading.present import sentence
from kg.records import Claim, Entity, Version, present, sealed, to_json
from kg.stores.base import Row
from kg.writing.draft import Draft
from kg.writing.revision import Revision

_LONGEST_CAPTION = 80
# Converting a statement's parameters holds up every other thread, and Neo4j can run one while the next is made.
_ROWS_A_STATEMENT = 500
_PLURAL = {"knowledge": "knowledge", "memory": "memories"}


def persist(draft: Draft, revision: Revision, change: Row, browsable: bool) -> None:
    space = draft.space
    ledger = {
        "declarations": [
            sealed(space, present({"id": draft.ids.next(ids.DECLARATION), "recorded_from": draft.at} | asdict(meaning)))
            for meaning in draft.declared.values()
        ],
        "entities": [_new_entity(draft, draft.directory[each], named_by) for each, named_by in draft.born.items()],
        "events": draft.events,
        "claims": [_new_claim(draft, claim) for claim in draft.new_claims],
    }
    change_uid = slots.of_change(space, draft.seq)
    turns = {ids.short_hash(item_id): status for item_id, status in draft.turned.items()}
    change = present(change | draft.sealed_with | {"space": space, "uid": change_uid})
    change["digests"] = to_json([node["digest"] for nodes in ledger.values() for node in nodes])
    change |= {"turned": to_json(turns)} if turns else {}
    change["hash"] = chain.change_hash(change)
    head = {"seq": draft.seq, "recorded_at": draft.at, "hash": change["hash"]}
    if draft.declared:
        head["declared_seq"] = draft.seq
    if draft.born or draft.new_names:
        head["named_seq"] = draft.seq
    if draft.rewrites:
        head["rewritten_seq"] = draft.seq

    draft.run("writes/create_change", space=space, change=change, head=head)
    for name, nodes in ledger.items():
        _run_rows(draft, f"writes/create_{name}", nodes, change=change_uid)
    for query, live in (("writes/retract", False), ("writes/approve", True)):
        if turned := [each for each, status in draft.turned.items() if (status == "live") == live]:
            draft.run(query, uids=draft.uids(turned), change=change_uid, recorded_at=draft.at)
    refiled = {claim.id: claim.derived() for claim in draft.refiled.values()}
    _update(
        draft, "claims", refiled | {each: refiled[each] | {"rejection": key} for each, key in draft.rejections.items()}
    )
    _run_rows(
        draft, "writes/set_cuts", [{"uid": slot, "cuts": cuts} for slot, cuts in revision.cuts.items()], space=space
    )
    _link_ledger(draft)
    _store_entities(draft)
    _store_versions(draft, revision)
    ended = [version for version in revision.created if version.valid_to is not None]
    if browsable and (revision.replaced or ended):
        draft.run("writes/label_versions", uids=draft.uids(version.id for version in (*revision.replaced, *ended)))
    conflicts = [node | {"space": space, "uid": draft.uid(node["id"])} for node in draft.opened_conflicts]
    _run_rows(draft, "writes/create_conflicts", conflicts)
    _update(draft, "conflicts", draft.conflict_updates)
    _run_rows(draft, "jobs/put", list(draft.jobs.values()))
    _run_rows(draft, "curation/put_uses", draft.uses)
    _update(draft, "events", {event_id: {"consumed_by": job_id} for event_id, job_id in draft.consumed.items()})


def _new_claim(draft: Draft, claim: Claim) -> Row:
    node = sealed(draft.space, claim.content()) | present(claim.derived())
    return node | {"held_key": node["uid"]} if "held" in claim.details else node


def _run_rows(draft: Draft, query: str, rows: list[Row], **parameters: object) -> None:
    for first in range(0, len(rows), _ROWS_A_STATEMENT):
        draft.run(query, rows=rows[first : first + _ROWS_A_STATEMENT], **parameters)


def _update(draft: Draft, plural: str, changes: dict[str, Row]) -> None:
    rows = [{"uid": draft.uid(item_id), "changes": each} for item_id, each in changes.items()]
    _run_rows(draft, f"writes/update_{plural}", rows)


def _link(draft: Draft, query: str, pairs: dict[str, list[tuple[str, str]]]) -> None:
    for first in range(0, max(map(len, pairs.values())), _ROWS_A_STATEMENT):
        some = {
            name: [draft.uids(pair) for pair in each[first : first + _ROWS_A_STATEMENT]] for name, each in pairs.items()
        }
        draft.run(query, recorded_at=draft.at, **some)


def _link_ledger(draft: Draft) -> None:
    sources = [(claim.id, source) for claim in draft.new_claims for source in claim.details.get("sources", ())]
    moved = [*draft.new_claims, *draft.turned_claims()]
    of_entities = [claim for claim in moved if claim.about in ("entity", "merge") and claim.live]
    # An event is linked to an entity that arrived after it for as long as a claim says so.
    late = [
        (claim.live, (claim.details["sources"][0], claim.subject))
        for claim in moved
        if claim.about == "link" and claim.subject
    ]
    if gone := [draft.uids(pair) for live, pair in late if not live]:
        draft.run("writes/close_mentions", pairs=gone, recorded_at=draft.at)
    pairs = {
        "from_events": [pair for pair in sources if not ids.could_be_ours(pair[1], ids.CLAIM)],
        "from_claims": [pair for pair in sources if ids.could_be_ours(pair[1], ids.CLAIM)],
        "concerns": [(claim.id, claim.target) for claim in draft.new_claims if claim.target],
        "describes": [(each, claim.id) for claim in of_entities for each in (claim.subject, claim.object) if each],
        "mentions": draft.event_mentions + [pair for live, pair in late if live],
    }
    _link(draft, "writes/link_ledger", pairs)


def _new_entity(draft: Draft, entity: Entity, named_by: str) -> Row:
    content = {"id": entity.id, "first_name": entity.first_name, "named_by": named_by, "recorded_from": draft.at}
    node = sealed(draft.space, content) | {
        "lookup": lookup_key(draft.space, entity.first_name),
        "name": entity.first_name,
        "birth": draft.at,
    }
    return node | present(_entity_now(draft, entity)) if entity.states else node


def _entity_now(draft: Draft, entity: Entity) -> Row:
    """Its history, and for analysts a copy of how it stands today."""
    state, periods = entity.states[-1], entity.periods(draft.at)
    return {
        "states": to_json(entity.states),
        "name": state["name"],
        "kind": state.get("kind"),
        "merged_into": state.get("merged_into"),
        "valid_from": periods[0][0] if periods else None,
        "valid_to": periods[-1][2] if periods else None,
    }


def _store_entities(draft: Draft) -> None:
    restated = [entity for entity in draft.restated_entities.values() if entity.id not in draft.born and entity.states]
    _update(draft, "entities", {entity.id: _entity_now(draft, entity) for entity in restated})
    names = [
        {
            "entity": draft.uid(entity.id),
            "node": {
                "uid": draft.uid(draft.ids.next(ids.ENTITY)),
                "space": draft.space,
                "name": name,
                "lookup": lookup_key(draft.space, name),
                "recorded_from": draft.at,
            },
        }
        for entity, name in draft.new_names
    ]
    _run_rows(draft, "writes/create_names", names)


def _marked(version: Version) -> Row:
    contested = "conflicts" in version.marks[-1]
    return {"marks": to_json(version.marks), "contested": contested, "rivalry": version.rivalry}


def _new_version(draft: Draft, version: Version) -> Row:
    marks, words = version.marks[-1], sentence(version, draft.directory)
    period = instants.describe(version.valid_from, marks.get("from_label"), version.valid_to, marks.get("to_label"))
    node = {
        "id": version.id,
        "space": draft.space,
        "uid": draft.uid(version.id),
        "key": version.key,
        "fact_key": version.fact_key,
        "position": version.position,
        "name": f"{words if len(words) <= _LONGEST_CAPTION else words[: _LONGEST_CAPTION - 1] + '…'}, {period}",
        "subject": version.subject,
        "predicate": version.predicate,
        "object": version.object,
        "value": version.value,
        "text": version.text,
        "topic": version.topic,
        "valid_from": version.valid_from,
        "valid_to": version.valid_to,
        "recorded_from": version.recorded_from,
    }
    return present(node | _marked(version))


def _store_versions(draft: Draft, revision: Revision) -> None:
    for kind, plural in _PLURAL.items():
        created = [version for version in revision.created if version.type == kind]
        _run_rows(draft, f"writes/create_{plural}", [_new_version(draft, version) for version in created])
        changes = {version.id: _marked(version) for version in revision.remarked if version.type == kind}
        changes |= {
            each.id: {"recorded_to": draft.at, "rivalry": None} for each in revision.replaced if each.type == kind
        }
        _update(draft, plural, changes)
        pairs: defaultdict[str, list[tuple[str, str]]] = defaultdict(list, SUPPORTED_BY=[], CLOSED_BY=[], SUPERSEDES=[])
        pairs["OBJECT" if kind == "knowledge" else "MENTIONS"] = [
            (each.id, each.object) for each in created if each.object
        ]
        for version, edge_type, target in revision.linked:
            if version.type == kind:
                pairs[edge_type].append((version.id, target))
        _link(draft, f"writes/link_{plural}", pairs)
    rows = [
        {"uid": draft.uid(version.id), "links": [" ".join(link) for link in links]}
        for version, links in revision.unlinked.items()
    ]
    _run_rows(draft, "writes/close_links", rows, recorded_at=draft.at)
