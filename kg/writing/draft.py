"""A change while it is being put together. Nothing in it reaches the store until `persist`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from kg import ids
from kg.directory import Directory
from kg.engine import SpaceMemo
from kg.errors import Invalid
from kg.predicates import Meaning
from kg.records import About, Claim, ClaimStatus, Entity, Head, Version, present
from kg.stores.base import Row, Run

T = TypeVar("T")


class Draft:
    def __init__(self, run: Run, head: Head, memo: SpaceMemo, at: int, now: int) -> None:
        self.run, self.head, self.memo = run, head, memo
        # Its record time is not the clock's when an admin gives one.
        self.at, self.now = at, now
        self.space, self.seq = head.name, head.seq + 1
        self.ids = ids.IdMaker(self.seq)
        self.directory = Directory(run, head.name, at)
        # One object for each claim that was loaded or made.
        self.claims: dict[str, Claim] = {}
        self.new_claims: list[Claim] = []
        self._versions: dict[str, Version] = {}
        # Earlier claims that now count differently, or in another slot. Their slots are recomputed whole.
        self.stirred: dict[str, Claim] = {}
        # Earlier claims whose derived properties must be stored again.
        self.refiled: dict[str, Claim] = {}
        # The new status of earlier claims and events.
        self.turned: dict[str, ClaimStatus] = {}
        self.events: list[Row] = []
        self.retracted_events: list[Row] = []
        self.event_mentions: list[tuple[str, str]] = []
        self.declared: dict[str, Meaning] = {}
        # New entities, each with the claim or event that named it.
        self.born: dict[str, str] = {}
        self.new_names: list[tuple[Entity, str]] = []
        self.restated_entities: dict[str, Entity] = {}
        self.entity_claims: dict[str, list[Claim]] = {}
        self.opened_conflicts: list[Row] = []
        self.conflict_updates: dict[str, Row] = {}
        self.reply_ids: list[str] = []
        self.reply_entities: list[Entity] = []
        # The keys under which rejected claims are found again.
        self.rejections: dict[str, str] = {}
        self.cause = "caller"
        # Whether it changes nodes of the past, so that all copies of the space must be read anew.
        self.rewrites = False
        self.sealed_with: Row = {}  # More properties of the Change.
        self.notices: list[str] = []
        # The jobs that it makes or changes, by id.
        self.jobs: dict[str, Row] = {}
        self.uses: list[Row] = []  # See `kg/recall/attention.py`.
        self.consumed: dict[str, str] = {}  # Earlier events, each with the job that has now read it.

    def uid(self, item_id: str) -> str:
        return f"{self.space}/{item_id}"

    def uids(self, item_ids: Iterable[str]) -> list[str]:
        return [f"{self.space}/{each}" for each in item_ids]

    def is_new(self, claim: Claim) -> bool:
        return claim.recorded_from == self.at

    def add_claim(self, about: About, claim_id: str | None = None, **content: Any) -> Claim:
        claim = Claim(claim_id or self.ids.next(ids.CLAIM), about, self.at, **content)
        self.claims[claim.id] = claim
        self.new_claims.append(claim)
        return claim

    def adopt(self, row: Row) -> Claim:
        """The claim in a row of `cypher/parts/claim.cypher`."""
        claim_id = row["node"]["id"]
        if claim_id not in self.claims:
            self.claims[claim_id] = Claim.from_row(row["node"], row["versions"])
        return self.claims[claim_id]

    def load(self, query: str, **parameters: Any) -> list[Claim]:
        return [self.adopt(row) for row in self.run(query, **parameters)]

    def load_by_id(self, claim_ids: Iterable[str]) -> None:
        if missing := {each for each in claim_ids if each not in self.claims and ids.has_prefix(each, ids.CLAIM)}:
            self.load("writes/load_claims", uids=self.uids(missing))

    def versions(self, version_ids: Iterable[str]) -> list[Version]:
        """Stored versions with their open edges, in recorded order."""
        wanted = sorted(set(version_ids))
        if missing := [each for each in wanted if each not in self._versions]:
            rows = self.run("writes/load_versions", uids=self.uids(missing))
            for row in rows:
                version = self._versions[row["node"]["id"]] = Version.from_row(row["node"])
                version.links = {(kind, target) for kind, target in row["links"]}
            self.directory.load(row["node"].get(end) for row in rows for end in ("subject", "object"))
        return [self._versions[each] for each in wanted if each in self._versions]

    def concerning(self, claim_ids: Iterable[str]) -> dict[str, list[Claim]]:
        """The live claims that amend or close each of these, in recorded order."""
        found: dict[str, list[Claim]] = {each: [] for each in claim_ids}
        older = [each for each in found if ids.change_of(each) < self.seq]
        stored = self.load("writes/load_claims_concerning", uids=self.uids(older)) if older else []
        released = (self.claims[each] for each, status in self.turned.items() if status == "live")
        for claim in sorted({*stored, *released, *self.new_claims}, key=lambda claim: claim.id):
            if claim.live and claim.target in found:
                found[claim.target].append(claim)
        return found

    def stir(self, claims: Iterable[Claim]) -> None:
        for claim in claims:
            if claim.about in ("knowledge", "memory") and not self.is_new(claim):
                self.stirred[claim.id] = claim

    def turn(self, claim: Claim, status: ClaimStatus) -> None:
        """A claim of this very change that is to count no longer is never stored."""
        if self.is_new(claim):
            self.new_claims.remove(claim)
        else:
            self.turned[claim.id] = status
        claim.turns.append({"at": self.at, "seq": self.seq, "status": status})
        self.stir([claim])
        self.refile(claim)

    def turned_claims(self) -> list[Claim]:
        """`turned` has events too."""
        return [self.claims[each] for each in self.turned if each in self.claims]

    def refile(self, claim: Claim) -> None:
        if not self.is_new(claim):
            self.refiled[claim.id] = claim

    def meaning(self, predicate: str) -> Meaning:
        return self.declared.get(predicate) or self.memo.declarations.meaning(predicate, self.at)

    def open_conflict(self, kind: str, claims: Iterable[str], **more: Any) -> str:
        conflict_id = self.ids.next(ids.CONFLICT)
        node = {"id": conflict_id, "kind": kind, "claims": sorted(claims), "recorded_from": self.at}
        self.opened_conflicts.append(present(node | more))
        return conflict_id

    def settle_conflict(self, conflict_id: str) -> None:
        self.conflict_updates[conflict_id] = {"recorded_to": self.at, "rivalry": None}


def take_each(field: str, items: Sequence[T], take: Callable[[T], None]) -> None:
    """Take every item, and then refuse the request if any was at fault, naming them all."""
    errors: list[Invalid] = []
    faults = []
    for position, item in enumerate(items):
        try:
            take(item)
        except Invalid as error:
            errors.append(error)
            place = f"{field}[{position}]"
            faults += [fault._replace(field=f"{place}.{fault.field}".rstrip(".")) for fault in error.faults]
    if errors:
        raise Invalid(*faults[0], *faults[1:], code=errors[0].code, **errors[0].extra)
