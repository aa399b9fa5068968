"""Never close on a guess: values of an undeclared predicate that overlap all stay, contested, under one conflict."""

from collections import Counter, defaultdict
from itertools import accumulate

from kg import instants, slots
from kg.records import Version
from kg.stores.base import Row
from kg.time_rules import DAWN, FOREVER
from kg.writing.draft import Draft
from kg.writing.revision import Revision

_SIGNATURE = "undeclared"
_FEW = 64
_ALL = 2**31 - 1


def mark_overlaps(draft: Draft, revision: Revision) -> None:
    changed = defaultdict(list)
    for version in (*revision.created, *revision.replaced):
        if version.rivalry:
            changed[version.rivalry].append(version)
    standing = defaultdict(list)
    for version in revision.marks:
        if version.rivalry:
            standing[version.rivalry].append(version)

    contested = {version for versions in standing.values() for version in versions if _was_contested(version)}
    in_hand = {version.id for version in (*revision.marks, *revision.replaced)}
    for rivalry, (loaded, complete) in _load_rivals(draft, changed).items():
        others = [version for version in loaded if version.id not in in_hand]
        for version in others:
            revision.marks[version] = _unmarked(version.marks[-1])
        if complete:
            contested.difference_update(standing[rivalry])
        else:
            contested.update(filter(_was_contested, others))
        contested.update(_overlapping(standing[rivalry] + others))
    _keep_count(draft, revision, sorted(contested, key=lambda version: version.id))


def _was_contested(version: Version) -> bool:
    return bool(version.marks) and _SIGNATURE in version.marks[-1].get("conflicts", ())


def _unmarked(marks: Row) -> Row:
    conflicts = {signature: each for signature, each in marks.get("conflicts", {}).items() if signature != _SIGNATURE}
    return {key: value for key, value in (marks | {"conflicts": conflicts}).items() if key != "conflicts" or value}


def _overlapping(versions: list[Version]) -> list[Version]:
    if len(versions) < 2:
        return []
    versions.sort(key=lambda version: version.valid_from)
    earlier_ends = accumulate((version.end for version in versions), max, initial=DAWN)
    next_starts = [*(version.valid_from for version in versions[1:]), FOREVER]
    return [
        version
        for version, earlier_end, next_start in zip(versions, earlier_ends, next_starts, strict=False)
        if earlier_end > version.valid_from or next_start < version.end
    ]


def _load_rivals(draft: Draft, changed: dict[str, list[Version]]) -> dict[str, tuple[list[Version], bool]]:
    """For each rivalry, the stored versions that bear on what changed, and whether they are all that it has."""

    def load(rows: list[Row], limit: int) -> defaultdict[str | None, list[Version]]:
        found = defaultdict(list)
        for row in draft.run("writes/load_rivals", rows=rows, limit=limit) if rows else ():
            found[row["node"]["rivalry"]].append(Version.from_row(row["node"]))
        return found

    everything = {"begun_at": instants.LATEST, "lasts_to": instants.EARLIEST}
    stored = [rivalry for rivalry, versions in changed.items() if versions[0].subject not in draft.born]
    few = load([{"rivalry": rivalry, **everything} for rivalry in stored], _FEW + 1)
    found = {rivalry: (few[rivalry], True) for rivalry in changed}
    for rivalry in (rivalry for rivalry in stored if len(few[rivalry]) > _FEW):
        start, end = min(each.valid_from for each in changed[rivalry]), max(each.end for each in changed[rivalry])
        gone = {version.id for version in changed[rivalry] if version.recorded_to}
        # Two versions that span all that changed keep everything there contested, so a hub need not be read.
        spans = {"rivalry": rivalry, "begun_at": start, "lasts_to": None if end == FOREVER else end - 1}
        witnesses = [version for version in load([spans], len(gone) + 2)[rivalry] if version.id not in gone]
        if len(witnesses) >= 2:
            found[rivalry] = witnesses, False
        else:
            meets = {"begun_at": min(end - 1, instants.LATEST), "lasts_to": start}
            found[rivalry] = load([{"rivalry": rivalry, **(everything if gone else meets)}], _ALL)[rivalry], bool(gone)
    return found


def _keep_count(draft: Draft, revision: Revision, contested: list[Version]) -> None:
    """A predicate's conflict is open for as long as any of its versions is contested."""
    growth = Counter(version.predicate or "" for version in contested)
    growth.subtract(each.predicate or "" for each in (*revision.marks, *revision.replaced) if _was_contested(each))
    if not growth:
        return
    keys = {predicate: slots.of_predicate(draft.space, predicate) for predicate in growth}
    rows = draft.run("writes/load_rivalry_conflicts", rivalries=list(keys.values()))
    conflict_ids = {}
    for node in (row["node"] for row in rows):
        conflict_ids[node["predicate"]] = node["id"]
        if (count := node["versions"] + growth[node["predicate"]]) == 0:
            draft.settle_conflict(node["id"])
        elif count != node["versions"]:
            draft.conflict_updates[node["id"]] = {"versions": count}
    for version in contested:
        predicate = version.predicate or ""
        if predicate not in conflict_ids:
            conflict_ids[predicate] = draft.open_conflict(
                "undeclared_predicate", (), predicate=predicate, rivalry=keys[predicate], versions=growth[predicate]
            )
        marks = revision.marks[version]
        marks["conflicts"] = marks.get("conflicts", {}) | {_SIGNATURE: conflict_ids[predicate]}
