"""Two memories that may contradict each other are in conflict for as long as neither has been closed."""

from kg.records import Claim
from kg.writing.draft import Draft
from kg.writing.outlook import Outlook

MAY_CONFLICT = "may_conflict"


def doubt(draft: Draft, earlier: Claim, later: Claim, why: str) -> None:
    """Record the judgement. It rests on the newer record, and goes when that does."""
    old, new = sorted((earlier, later), key=lambda claim: claim.id)
    details = {"cause": "prose", "verdict": MAY_CONFLICT, "reasoning": why, "sources": [new.id]}
    draft.add_claim("judgement", target=old.id, details=details)


def review_doubts(draft: Draft, outlook: Outlook) -> None:
    moved = [*draft.new_claims, *draft.turned_claims()]
    wanted = {claim.id for claim in moved if claim.details.get("verdict") == MAY_CONFLICT}
    wanted |= {each for claim in outlook.claims for each in claim.doubts}
    draft.load_by_id(wanted)
    judgements = [draft.claims[each] for each in sorted(wanted)]
    pairs = [(each.target or "", each.details["sources"][0]) for each in judgements]
    draft.load_by_id(each for pair in pairs for each in pair)
    outlook.load(draft.claims[each] for pair in pairs for each in pair)
    for judgement, pair in zip(judgements, pairs, strict=True):
        claims = [draft.claims[each] for each in pair]
        in_doubt = judgement.live and all(outlook.end(claim) >= claim.statement(None).end for claim in claims)
        conflict_id = claims[0].doubts.get(judgement.id)
        if conflict_id is not None and in_doubt == bool(conflict_id):
            continue
        if conflict_id:
            draft.settle_conflict(conflict_id)
        conflict_id = draft.open_conflict("rival_memories", pair, judgement=judgement.id) if in_doubt else ""
        # What was read from a memory that says nothing else is in doubt with it.
        premises = [each for claim in claims for each in claim.details.get("premises", ())]
        draft.load_by_id(premises)
        claims += [
            draft.claims[each]
            for each in premises
            if draft.claims[each].details.get("sources") in ([pair[0]], [pair[1]])
        ]
        for claim in claims:
            claim.doubts[judgement.id] = conflict_id
            draft.refile(claim)
        draft.stir(claims)
