"""Takes claims and events out of the count, with all that rests on them alone."""

from collections.abc import Sequence

import orjson

from kg.errors import Clash
from kg.records import CURATED, Claim, ClaimStatus
from kg.writing import entity_states
from kg.writing.amendment import reamend
from kg.writing.draft import Draft


def withdraw(
    draft: Draft,
    claims: list[Claim],
    event_ids: list[str],
    status: ClaimStatus = "retracted",
    misread: Sequence[Claim] = (),
) -> list[Claim]:
    """The given claims get the status, and those that follow them are retracted. Gives them all.

    The `misread` go too, but not the memories that they were read from.
    """
    named = [claim for claim in claims if claim.status in ("live", "held")]
    named += [*_saying_only(draft, named), *misread]
    statuses = dict.fromkeys((claim.id for claim in named), status)
    # What was read from an event that an undo brought back derives from the first copy.
    events = (row["node"] for row in draft.run("reads/items", uids=draft.uids(event_ids))) if event_ids else ()
    firsts = [first for node in events if (first := orjson.loads(node["details"]).get("restates"))]
    gone = dict.fromkeys([*event_ids, *firsts, *statuses])
    frontier = list(gone)
    while frontier:
        rows = draft.run("writes/load_dependents", uids=draft.uids(frontier))
        dependents = ((draft.adopt(row), row["live_sources"]) for row in rows)
        unfounded = [
            claim.id
            for claim, sources in dependents
            if claim.details.get("cause") == CURATED or gone.keys() >= set(sources)
        ]
        frontier = sorted(each for each in unfounded if each not in gone and each not in draft.turned)
        gone |= dict.fromkeys(frontier)
    draft.turned |= dict.fromkeys(event_ids, "retracted")
    withdrawn = [draft.claims[each] for each in gone if each in draft.claims]
    for claim in withdrawn:
        draft.turn(claim, statuses.get(claim.id, "retracted"))
    revise_after(draft, withdrawn)
    return withdrawn


def release(draft: Draft, claims: list[Claim]) -> None:
    """Let held or retracted claims count, each in the place where it was recorded."""
    for claim in claims:
        draft.directory.load([claim.subject, claim.object])
        if claim.about == "merge":
            merged, kept = (draft.directory[each or ""] for each in (claim.subject, claim.object))
            if draft.directory.root(merged) is not merged or draft.directory.root(kept) is merged:
                raise Clash(
                    f"{merged.id} has been merged otherwise since {claim.id} was recorded", code="already_merged"
                )
        draft.turn(claim, "live")
        if claim.about in ("entity", "merge"):
            entity_states.add_claim(draft, claim)
    reamend(draft, {claim.target for claim in claims if claim.about == "amendment" and claim.target})


def revise_after(draft: Draft, withdrawn: list[Claim]) -> None:
    """Amendments and entities are computed apart from the slots."""
    reamend(draft, {claim.target for claim in withdrawn if claim.about == "amendment" and claim.target})
    if subjects := {claim.subject for claim in withdrawn if claim.about in ("entity", "merge") and claim.subject}:
        draft.directory.load(subjects)
        entity_states.restate(draft, [draft.directory[each] for each in subjects])


def _saying_only(draft: Draft, claims: list[Claim]) -> list[Claim]:
    """A memory that says nothing but what was read from it is the same belief, in words."""
    read_from = {claim.details["sources"][0]: claim.id for claim in claims if "quote" in claim.details}
    draft.load_by_id(read_from)
    memories = (draft.claims[each] for each in read_from if each in draft.claims)
    return [each for each in memories if each.live and read_from[each.id] in each.details.get("premises", ())]
