"""The steps that need no model."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from kg import text as analysis
from kg.curation.actions import Step
from kg.curation.sameness import may_be_one, says_the_same
from kg.curation.survey import Subject, Survey
from kg.memory_finder import LONGEST_MEMORY
from kg.mentions import longest
from kg.prose.comparison import compare
from kg.prose.verdict import Verdict
from kg.reading import items
from kg.recall import attention
from kg.recall.index import ENTITY, EVENT, KNOWLEDGE, MEMORY
from kg.records import Claim
from kg.schemas.fields import MOST_ITEMS
from kg.writing.contradictions import are_apart, is_new_occasion

_SIMILAR = 0.8
_MOST_LINKS = 2
_LIKE_NAMES = 20


def _are_duplicates(one: Subject, other: Subject) -> bool:
    first, second = one.item, other.item
    if first.topic or second.topic or (first.kind, first.valid_to) != (second.kind, second.valid_to):
        return False
    if any(second.metadata.get(key, value) != value for key, value in first.metadata.items()):
        return False
    if len(first.text) > 2 * len(second.text) + 30 or not says_the_same(first.text, second.text):
        return False
    return not are_apart(one.claims[0], other.claims[0]) and not is_new_occasion(one.claims[0], other.claims)


def merges(survey: Survey, merged: set[str]) -> Iterator[Step]:
    """The ids of the memories that go into another are added to `merged`."""
    for case in survey.cases():
        group = [case.subject]
        for _, other in case.near if case.subject.id not in merged else ():
            if other.id not in merged and all(
                _are_duplicates(each, other) and not survey.weighings([each, other]) for each in group
            ):
                group.append(other)
        if len(group) > 1:
            kept = min(group, key=lambda each: (each.item.valid_from, each.id))
            merged.update(each.id for each in group if each is not kept)
            yield Step("merge", [each.id for each in group], "They say the same.")


def _may_contradict(one: Subject, other: Subject) -> bool:
    earlier, later = sorted((one.item, other.item), key=lambda item: (item.valid_from, item.id))
    if max(len(earlier.text), len(later.text)) > LONGEST_MEMORY or (
        earlier.valid_to and earlier.valid_to <= later.valid_from
    ):
        return False
    found = compare(earlier.text, later.text)
    return bool(found and found.verdict in (Verdict.LIKELY, Verdict.CERTAIN)) and not says_the_same(
        earlier.text, later.text
    )


def relations(survey: Survey, merged: set[str]) -> Iterator[Step]:
    """A contradiction that is found this late is left to a reviewer, however plain it seems."""
    seen: set[frozenset[str]] = set()
    for case in survey.cases():
        subject, similar = case.subject, list[str]()
        for nearness, other in case.near:
            pair = frozenset((subject.id, other.id))
            if (
                pair in seen
                or not merged.isdisjoint(pair)
                or are_apart(subject.claims[0], other.claims[0])
                or survey.weighings([subject, other])
            ):
                continue
            seen.add(pair)
            if _may_contradict(subject, other):
                yield Step("conflict", [subject.id, other.id], "They may contradict each other.")
            elif nearness >= _SIMILAR and len(similar) < _MOST_LINKS:
                similar.append(other.id)
        if similar:
            yield Step("link", [subject.id, *similar], "They are about much the same.")


def _said_of(survey: Survey, entity_ids: list[str]) -> dict[str, list[Claim]]:
    found = defaultdict(list)
    for row in survey.snapshot.run("curation/about_entities", ids=entity_ids, space=survey.snapshot.space):
        found[row["node"]["subject"]].append(Claim.from_row(row["node"]))
    return found


def entity_steps(survey: Survey) -> Iterator[Step]:
    index, snapshot = survey.index, survey.snapshot
    entities, prose = (
        survey.standing & (survey.types == ENTITY),
        survey.standing & np.isin(survey.types, (EVENT, MEMORY)),
    )
    proposed: set[frozenset[str]] = set()
    for entry in np.flatnonzero(entities & survey.new).tolist():
        with index.lock:
            entity: Any = index.item(entry, snapshot.valid_at, snapshot.known_at)
            like = (
                index.item(each, snapshot.valid_at, snapshot.known_at)
                for each in survey.sharing_words(entity.name, entities, _LIKE_NAMES)
            )
            twins: list[Any] = [other for other in like if _may_be_one(entity, other)]
            older = {
                each for name in (entity.name, *entity.aliases) for each in _entries_with(survey, name) if prose[each]
            }
            older = {
                each for each in older if index.entries["recorded_from"][each] <= index.entries["recorded_from"][entry]
            }
        for other in twins:
            pair, said = frozenset((entity.id, other.id)), _said_of(survey, [entity.id, other.id])
            if pair not in proposed and not any(
                {each.subject, each.object} == pair for some in said.values() for each in some
            ):
                proposed.add(pair)
                shorter, longer = sorted((entity, other), key=lambda each: (len(each.name), each.id))
                yield Step("propose_merge", [shorter.id, longer.id], "Their names are alike.")
        unlinked = _unlinked(survey, entity, sorted(older)) if older else []
        for first in range(0, len(unlinked), MOST_ITEMS):
            yield Step(
                "mention", [entity.id, *unlinked[first : first + MOST_ITEMS]], "They name an entity that arrived later."
            )


def _may_be_one(one: Any, other: Any) -> bool:
    told_apart = (one.keys and other.keys) or (one.kind and other.kind and one.kind != other.kind)
    return one.id != other.id and not told_apart and may_be_one(one.name, other.name)


def _entries_with(survey: Survey, name: str) -> list[int]:
    index = survey.index
    postings = sorted((index.postings.get(analysis.term(word), array("i")) for word in analysis.words(name)), key=len)
    if not postings or not postings[0]:
        return []
    rows = np.unique(postings[0])
    for others in postings[1:3]:
        rows = rows[[bisect_left(others, row) < bisect_right(others, row) for row in rows.tolist()] or slice(0)]
    entries = index.rows["entry"][rows]
    return list(entries[entries < len(survey.types)].tolist())


def _unlinked(survey: Survey, entity: Any, entries: list[int]) -> list[str]:
    index, directory, own = survey.index, survey.index.directory(survey.snapshot.known_at), {entity.id, *entity.members}
    done = {
        each
        for claim in _said_of(survey, [entity.id])[entity.id]
        for each in (claim.target, *claim.details.get("sources", ()))
    }

    def names_it(text: str) -> bool:
        with index.lock:
            names = longest(index.spotter.spot(text), lambda name: bool(directory.named(name)))
            return any(len(bearers := directory.named(name)) == 1 and bearers[0].id in own for name in names)

    events: dict[str, Any] = items.fetch_in(
        survey.snapshot, [index.ids[each] for each in entries if survey.types[each] == EVENT]
    )
    found = [
        each
        for each, event in events.items()
        if each not in done and own.isdisjoint(event.entity_ids) and names_it(event.text)
    ]
    for subject in survey.subjects(each for each in entries if survey.types[each] == MEMORY).values():
        linked = any(
            claim.id in done or not own.isdisjoint(claim.attributes.get("mentions", ())) for claim in subject.claims
        )
        found += [subject.id] * (not linked and names_it(subject.item.text))
    return found


def archives(survey: Survey, now: int) -> Iterator[Step]:
    index, size = survey.index, len(survey.types)
    with index.lock:
        faded = attention.retrievability(index, survey.snapshot.head, now) < attention.ARCHIVED_BELOW
        faded &= ~index.entries["archived"]
        wanted = faded[:size] & survey.open & np.isin(survey.types, (MEMORY, KNOWLEDGE))
        item_ids = [index.ids[each] for each in np.flatnonzero(wanted).tolist()]
        item_ids = [each for each in item_ids if not index.uses.get(each, {}).get("spared")]
    for first in range(0, len(item_ids), MOST_ITEMS):
        yield Step("archive", item_ids[first : first + MOST_ITEMS], "They have long gone unused.")
