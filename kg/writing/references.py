"""What the ids in a request stand for. A version stands for the claims that support it."""

from collections.abc import Iterable

from kg import ids, instants, modes
from kg.errors import Clash, Invalid, NotFound
from kg.records import Claim
from kg.schemas.writes import Dated
from kg.stores.base import Row
from kg.writing.draft import Draft

_NOT_LIVE = {"held": "waits for review", "retracted": "has been retracted", "rejected": "has been rejected"}


class References:
    def __init__(self, draft: Draft, item_ids: Iterable[str]) -> None:
        self._draft = draft
        wanted = set(item_ids)
        self.versions = {
            version.id: version
            for version in draft.versions(
                {each for each in wanted if each[:2] in (f"{ids.KNOWLEDGE}_", f"{ids.MEMORY}_")}
            )
        }
        supporters = (claim_id for version in self.versions.values() for claim_id in version.supporters)
        draft.load_by_id([*supporters, *(each for each in wanted if ids.has_prefix(each, ids.CLAIM))])
        rest = wanted - self.versions.keys() - draft.claims.keys()
        rows = draft.run("writes/load_events", uids=draft.uids(rest)) if rest else []
        self.events: dict[str, Row] = {row["node"]["id"]: row["node"] for row in rows}

    def claims(self, item_id: str) -> list[Claim]:
        if item_id in self.versions:
            return [self._draft.claims[each] for each in self.versions[item_id].supporters]
        return [self._draft.claims[item_id]] if item_id in self._draft.claims else []

    def require(self, item_ids: Iterable[str], field: str) -> None:
        for item_id in item_ids:
            if item_id in self.events or self.claims(item_id):
                continue
            if self._draft.directory.with_id(item_id):
                raise Invalid(field, f"{item_id} is an entity; give one of its claims, which its lineage lists")
            raise NotFound(f"{field}: this space has no claim, version or event with the id {item_id!r}")

    def assertions(self, item_id: str, field: str) -> list[Claim]:
        """The live claims that say that this memory or knowledge holds."""
        claims = self.claims(item_id)
        if not claims or not claims[0].asserts or claims[0].about not in ("knowledge", "memory"):
            raise Invalid(field, f"{item_id!r} is not the id of a memory or of knowledge in this space")
        live = [claim for claim in claims if claim.live]
        if not live:
            raise Invalid(field, f"{item_id} {_NOT_LIVE[claims[0].status]}")
        if not any(claim.version_ids for claim in live):
            for concerning in self._draft.concerning(claim.id for claim in live).values():
                for right in (
                    each.details["sources"][0] for each in concerning if each.details.get("cause") == "correction"
                ):
                    raise Clash(f"{item_id} has been corrected; use {right}", code="replaced", successor=right)
        if item_id not in self.versions and "supersedes" in live[0].details:
            dependents = self._draft.load("writes/load_dependents", uids=[self._draft.uid(item_id)])
            live += [claim for claim in dependents if claim.details.get("cause") == "replacement"]
        return live

    def authors(self, item_ids: list[str] | None) -> set[str]:
        return {author for each in item_ids or () if (author := self.events.get(each, {}).get("author"))}

    def sources(self, item_ids: list[str] | None) -> Row:
        """The details of a claim with these sources: their ids, and when the first event behind them occurred."""
        if not item_ids:
            return {}
        found: dict[str, int | None] = {}
        for item_id in item_ids:
            live = {claim.id: claim.details.get("source_time") for claim in self.claims(item_id) if claim.live}
            if (event := self.events.get(item_id)) and event.get("recorded_to") is None:
                live = {item_id: event["occurred_at"]}
            if not live:
                status = "retracted" if event else next((claim.status for claim in self.claims(item_id)), "")
                raise Invalid("sources", f"{item_id!r} {_NOT_LIVE.get(status, 'is not an id in this space')}")
            found |= live
        times = [time for time in found.values() if time is not None]
        return {"sources": list(found), "source_time": min(times)} if times else {"sources": list(found)}


def valid_period(draft: Draft, item: Dated, details: Row, default_start: int | None) -> tuple[int | None, int | None]:
    """Check an item's bounds against its mode. Their precision goes into `details`."""
    first, last = instants.period(item.valid_from, item.valid_to, draft.head.time_zone)
    if first and first.label:
        details["from_label"] = first.label
    if last and last.label:
        details["to_label"] = last.label
    start, end = first and first.instant, last and last.instant
    modes.check_bounds(item.mode, start, end, default_start)
    if start is None and item.mode == "observe":
        start = default_start
    return start, end
