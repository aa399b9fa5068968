"""Loads as little of each touched slot as the time rules need, applies them, and files the claims in pages again."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kg import pages, slots
from kg.records import Claim
from kg.time_rules import FOREVER, Timeline, timeline
from kg.writing.draft import Draft
from kg.writing.placement import Placement, place


@dataclass(slots=True, eq=False)
class Window:
    """The pages of one slot that a change may bear on."""

    slot: str
    fresh: bool = False
    whole: bool = False
    arriving: list[Claim] = field(default_factory=list)
    cuts: list[int] = field(default_factory=list)
    pages: range = range(1)
    stored: list[Claim] = field(default_factory=list)
    # The last page is loaded only as context, unless it is the slot's last. The result is trusted before this instant.
    until: int = FOREVER
    claims: list[Claim] = field(default_factory=list)  # Those that the rules saw, in recorded order.
    result: Timeline | None = None


class Windows:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._placements: dict[str, Placement] = {}
        self._pages: dict[str, list[Claim]] = {}
        self._cuts: dict[str, list[int]] = {}
        self._new_cuts: dict[str, list[int]] = {}
        self._new_pages: dict[Claim, str] = {}

    def placement(self, claim: Claim) -> Placement:
        if claim.id not in self._placements:
            self._placements[claim.id] = place(self._draft, claim)
        return self._placements[claim.id]

    def changed_claims(self) -> list[Claim]:
        draft = self._draft
        draft.directory.load(each for claim in draft.stirred.values() for each in (claim.subject, claim.object))
        return [
            *draft.stirred.values(),
            *(claim for claim in draft.new_claims if claim.about in ("knowledge", "memory")),
        ]

    def stored_in(self, wanted: Iterable[str]) -> list[Claim]:
        """All the stored claims of some slots."""
        windows = [Window(slot, whole=True) for slot in wanted]
        self._load(windows)
        return [claim for window in windows for claim in window.stored]

    def stored_around(self, claims: Iterable[Claim]) -> list[Claim]:
        """The stored claims that bear on the periods of some that are not in the draft."""
        windows: dict[str, Window] = {}
        for claim in claims:
            slot = self.placement(claim).slot
            windows.setdefault(slot, Window(slot)).arriving.append(claim)
        self._load(list(windows.values()))
        return [claim for window in windows.values() for claim in window.stored]

    def compute(self) -> list[Window]:
        """Changes no claim, so it can be called again once the draft has more."""
        self._new_cuts, self._new_pages = {}, {}
        windows = self._touched()
        self._load(windows)
        if unsure := [window for window in windows if not self._apply_rules(window)]:
            for window in unsure:
                window.until = FOREVER
                window.pages = range(window.pages.start, len(window.cuts) + 1)
            self._load_pages(unsure)
            for window in unsure:
                self._apply_rules(window)
        return windows

    def file(self) -> dict[str, list[int]]:
        """Put the claims in the pages of the last computation. Gives the slots whose cuts changed."""
        for claim, page in self._new_pages.items():
            claim.page = page
            self._draft.refile(claim)
        return self._new_cuts

    def _touched(self) -> list[Window]:
        draft = self._draft
        # An end or void that names no value bears on every slot of its group.
        groups = {slots.slot_of_page(claim.page) for claim in draft.stirred.values() if claim.page}
        groups |= {self.placement(claim).slot for claim in self.changed_claims()}
        groups = {slot.rpartition("/")[0] for slot in groups if slot.endswith(f"/{slots.EVERY}")}
        for group in groups:
            draft.stir(draft.load("writes/load_page_range", **slots.under(group)))

        windows: dict[str, Window] = {}
        for claim in self.changed_claims():
            if claim.page:
                left = slots.slot_of_page(claim.page)
                windows.setdefault(left, Window(left)).whole = True
            if claim.live:
                placement = self.placement(claim)
                window = windows.get(placement.slot) or Window(placement.slot, placement.fresh)
                windows[placement.slot] = window
                window.arriving.append(claim)
                window.whole |= not draft.is_new(claim)
        return list(windows.values())

    def _load(self, windows: list[Window]) -> None:
        stored = [window for window in windows if not window.fresh]
        if unknown := [window.slot for window in stored if window.slot not in self._cuts]:
            self._cuts |= {slot: [] for slot in unknown}
            self._cuts |= {row["uid"]: row["cuts"] for row in self._draft.run("writes/load_cuts", uids=unknown)}
        for window in stored:
            window.cuts = cuts = self._cuts[window.slot]
            window.pages = range(len(cuts) + 1)
            if cuts and not window.whole:
                bounds = [claim.statement(None) for claim in window.arriving]
                last = max(each.start + 1 if each.end == FOREVER or each.mode == "end" else each.end for each in bounds)
                window.pages = pages.pages_around(cuts, min(each.start for each in bounds), last)
                if window.pages.stop <= len(cuts):
                    window.until = cuts[window.pages.stop - 2]
        self._load_pages(windows)

    def _load_pages(self, windows: list[Window]) -> None:
        draft = self._draft
        keys = {
            window: [slots.page_key(window.slot, window.cuts, page) for page in window.pages]
            for window in windows
            if not window.fresh
        }
        wanted = {key for each in keys.values() for key in each}
        for window in windows:
            placement = self.placement(window.arriving[0]) if window.arriving else None
            if placement is None and window.slot.split("/")[1] == "k":
                wanted.add(f"{window.slot.rpartition('/')[0]}/{slots.EVERY}")
            elif placement and placement.wildcard_slot and placement.subject not in draft.born:
                wanted.add(placement.wildcard_slot)
        if missing := wanted - self._pages.keys():
            self._pages |= {key: [] for key in missing}
            rows = draft.run("writes/load_pages", pages=list(missing))
            for row in rows:
                self._pages[row["node"]["page"]].append(draft.adopt(row))
            draft.directory.load(row["node"].get(end) for row in rows for end in ("subject", "object"))
        for window, each in keys.items():
            window.stored = [claim for key in each for claim in self._pages[key]]
        for window in windows:
            if window.slot.endswith(f"/{slots.EVERY}"):
                self._pages[window.slot] = list({*self._pages.get(window.slot, ()), *window.arriving})

    def _live_in(self, slot: str, claims: Iterable[Claim]) -> list[Claim]:
        return [claim for claim in claims if claim.live and self.placement(claim).slot == slot]

    def _apply_rules(self, window: Window) -> bool:
        """False if the change reaches beyond the pages that were loaded."""
        own = self._live_in(window.slot, {*window.stored, *window.arriving}) if window.stored else window.arriving
        wildcard_slot = self.placement(own[0]).wildcard_slot if own else None
        if not own or wildcard_slot == window.slot:
            self._file(window, [(claim, 0) for claim in own], [])
            return True
        wildcards = self._live_in(wildcard_slot, self._pages.get(wildcard_slot, ())) if wildcard_slot else []
        window.claims = sorted(own + wildcards, key=lambda claim: claim.id)
        statements = [claim.statement(self.placement(claim).value) for claim in window.claims]
        window.result = timeline(statements)
        if not window.cuts and len(own) <= pages.PAGE_SIZE:
            self._file(window, [(claim, 0) for claim in own], [])
            return True

        spans = zip(window.claims, pages.spans(statements, window.result), strict=True)
        effects = [(claim, span) for claim, span in spans if self.placement(claim).slot == window.slot]
        first, stop = window.pages.start, window.pages.stop
        found = pages.cuts([span for _, span in effects], set(window.cuts[first : stop - 1]))
        if window.until != FOREVER and window.until not in found:
            return False
        later = window.cuts[stop - 2 :] if window.until != FOREVER else []
        cuts = window.cuts[:first] + [cut for cut in found if cut < window.until] + later
        self._file(window, [(claim, pages.page_of(cuts, start)) for claim, (start, _) in effects], cuts)
        return True

    def _file(self, window: Window, paged: list[tuple[Claim, int]], cuts: list[int]) -> None:
        if cuts != window.cuts:
            self._new_cuts[window.slot] = cuts
        for claim, page in paged:
            if (key := slots.page_key(window.slot, cuts, page)) != claim.page:
                self._new_pages[claim] = key
