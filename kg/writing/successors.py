"""Two successors of one claim, from different changes, are in conflict until only one line of succession is left."""

from kg import ids
from kg.records import Claim
from kg.writing.draft import Draft

_CLOSING = ("knowledge", "memory")


def review_successors(draft: Draft) -> None:
    moved = [*draft.new_claims, *draft.turned_claims()]
    targets = {claim.target for claim in moved if claim.target and claim.about in _CLOSING}
    draft.load_by_id(targets)
    origins = targets | {
        origin for claim in (*moved, *map(draft.claims.__getitem__, targets)) for origin in claim.forks
    }
    draft.load_by_id(origins)
    for origin, concerning in sorted(draft.concerning(origins).items()):
        successors = _successors(concerning)
        if len({ids.change_of(each) for each in successors}) > 1 or draft.claims[origin].forks.get(origin):
            _review(draft, draft.claims[origin], successors)


def _successors(concerning: list[Claim]) -> set[str]:
    return {claim.details["sources"][0] for claim in concerning if claim.details.get("cause") == "supersedes"}


def _heads(draft: Draft, origin: Claim, successors: set[str]) -> frozenset[str]:
    """Where the lines from these claims end today. All on the way remember the origin, to have it reviewed again."""
    heads, seen, frontier = set(), set(successors), successors
    while frontier:
        draft.load_by_id(frontier)
        following: set[str] = set()
        for claim_id, concerning in draft.concerning(frontier).items():
            claim = draft.claims[claim_id]
            if origin.id not in claim.forks:
                claim.forks[origin.id] = ""
                draft.refile(claim)
            if claim.live and not any(each.about in _CLOSING for each in concerning):
                heads.add(claim_id)
            following |= _successors(concerning)
        frontier = following - seen
        seen |= frontier
    return frozenset(heads)


def _review(draft: Draft, origin: Claim, successors: set[str]) -> None:
    by_change: dict[int, set[str]] = {}
    for each in successors:
        by_change.setdefault(ids.change_of(each), set()).add(each)
    lines = {heads for each in by_change.values() if (heads := _heads(draft, origin, each))}
    rivals = sorted(frozenset().union(*lines)) if len(lines) > 1 else []

    old_id, old_rivals = origin.forks.get(origin.id), []
    if old_id:
        old_rivals = draft.run("reads/conflicts_by_id", uids=[draft.uid(old_id)])[0]["node"]["claims"]
    if rivals == old_rivals:
        return
    if old_id:
        draft.settle_conflict(old_id)
    new_id = draft.open_conflict("rival_successors", rivals) if rivals else ""
    draft.load_by_id(old_rivals)
    for claim_id in {origin.id, *old_rivals, *rivals}:
        claim = draft.claims[claim_id]
        claim.forks[origin.id] = new_id if claim is origin or claim_id in rivals else ""
        draft.refile(claim)
        draft.stir([claim])
