"""What the curator can do, each as claims in a draft. A run and a caller take the same path."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations
from typing import get_args

from kg.curation.sameness import particulars, says_the_same
from kg.errors import Invalid
from kg.memory_finder import LONGEST_MEMORY
from kg.prose.comparison import compare
from kg.prose.verdict import Verdict
from kg.records import CURATED, Claim, Entity, Version, present
from kg.schemas.curation import ActionName
from kg.schemas.writes import KnowledgeKind
from kg.stores.base import Row
from kg.writing.amendment import amend_claims, reamend
from kg.writing.closing import first_to_start, stop
from kg.writing.conclusions import rest_on
from kg.writing.contradictions import are_apart
from kg.writing.doubts import doubt
from kg.writing.draft import Draft
from kg.writing.linking import add_link
from kg.writing.references import References
from kg.writing.statements import link_mentions, read_facts
from kg.writing.uses import use_row

_CARRIED = ("tags", "importance", "metadata", "confidence")


@dataclass
class Step:
    action: ActionName
    ids: list[str]
    reason: str | None
    texts: list[str] = field(default_factory=list)
    kind: str | None = None
    # The model and prompt version, if a model proposed it.
    proposer: Row = field(default_factory=dict)


@dataclass
class _Item:
    version: Version
    claims: list[Claim]

    @property
    def first(self) -> Claim:
        return first_to_start(self.claims)

    @property
    def marks(self) -> Row:
        return self.version.marks[-1]

    @property
    def text(self) -> str:
        return str(self.marks.get("text") or self.version.text or "")


def take(draft: Draft, step: Step) -> None:
    least, most = _TEXTS.get(step.action, (0, 0))
    if not least <= len(step.texts) <= most:
        raise Invalid("texts", f"{step.action} takes {f'{least} to {most}' if least < most else most or 'none'}")
    _ACTIONS[step.action](draft, step)
    draft.reply_ids = list(step.ids)


def _items(draft: Draft, item_ids: list[str], least: int = 1, most: int = 1000, memories: bool = True) -> list[_Item]:
    references, found = References(draft, item_ids), dict[str, _Item]()
    references.require(item_ids, "ids")
    for item_id in item_ids:
        versions = draft.versions(each for claim in references.assertions(item_id, "ids") for each in claim.version_ids)
        version = references.versions.get(item_id) or max(versions, key=lambda each: each.end, default=None)
        if version is None or version.recorded_to is not None:
            raise Invalid("ids", f"{item_id} no longer stands")
        if memories and version.type != "memory":
            raise Invalid("ids", f"{item_id} is a fact, and this takes memories")
        draft.load_by_id(version.supporters)
        found[version.id] = _Item(version, [draft.claims[each] for each in version.supporters])
    if not least <= len(found) <= most:
        raise Invalid("ids", f"give {least if least == most else f'{least} or more'} different items")
    return list(found.values())


def _why(step: Step, items: list[_Item]) -> Row:
    if step.texts and any(item.marks.get("untrusted") for item in items):
        raise Invalid("ids", "new words must not be made from an untrusted memory")
    return {"cause": CURATED, "sources": [claim.id for item in items for claim in item.claims], **step.proposer}


def _judge(draft: Draft, step: Step, items: list[_Item]) -> None:
    """It is found again even once undone, so that the curator does not come back to the same items."""
    draft.add_claim("judgement", details=_why(step, items) | {"verdict": step.action})


def _merge(draft: Draft, step: Step) -> None:
    """The others' claims are filed under the first memory, so each keeps its own sources and conclusions."""
    items = sorted(_items(draft, step.ids, 2, 50), key=lambda item: (item.version.valid_from, item.first.id))
    closers = (
        each for some in draft.concerning(claim.id for item in items for claim in item.claims).values() for each in some
    )
    if any(item.version.topic for item in items):
        raise Invalid("ids", "a memory with a topic is not merged; give the other the same topic instead")
    if len({item.version.end for item in items}) > 1 or any(each.about == "memory" for each in closers):
        raise Invalid("ids", "they do not end together, so one memory would hold when some of them did not")
    for one, other in combinations(items, 2):
        if (
            _differ(one.text, other.text)
            or are_apart(one.first, other.first)
            or one.marks.get("untrusted") != other.marks.get("untrusted")
        ):
            raise Invalid("ids", "they differ in meaning, in whom they are about, or in trust")
    root = items[0].first.attributes.get("restates", items[0].first.id)
    moved = [claim for item in items[1:] for claim in item.claims]
    for claim in moved:
        draft.add_claim("amendment", target=claim.id, details={"restates": root})
    reamend(draft, {claim.id for claim in moved})
    _reword(draft, step, items)


def _differ(one: str, other: str) -> bool:
    if says_the_same(one, other):
        return False
    found = compare(one[:LONGEST_MEMORY], other[:LONGEST_MEMORY])
    return bool(found and found.verdict in (Verdict.LIKELY, Verdict.CERTAIN)) or particulars([one]) != particulars(
        [other]
    )


def _reword(draft: Draft, step: Step, items: list[_Item]) -> None:
    """The claims keep their own words."""
    targets = [claim.id for item in items for claim in item.claims] if step.texts else []
    for target in targets:
        draft.add_claim("amendment", target=target, details=_why(step, items) | {"text": step.texts[0]})
    reamend(draft, set(targets))
    _judge(draft, step, items)


def _rewrite(draft: Draft, step: Step) -> None:
    _reword(draft, step, _items(draft, step.ids, 1, 1, memories=False))


def _reclassify(draft: Draft, step: Step) -> None:
    items = _items(draft, step.ids, memories=False)
    if not step.kind or (
        any(item.version.type == "knowledge" for item in items) and step.kind not in get_args(KnowledgeKind)
    ):
        raise Invalid("kind", f"is required; for a fact it is one of {', '.join(get_args(KnowledgeKind))}")
    amend_claims(draft, [claim.id for item in items for claim in item.claims], {"kind": step.kind})
    _judge(draft, step, items)


def _new_memory(draft: Draft, text: str, items: list[_Item], details: Row) -> Claim:
    latest = max(items, key=lambda item: item.version.valid_from)
    if any(item.version.end <= latest.version.valid_from for item in items):
        raise Invalid("ids", "they never held at the same time")
    if any(are_apart(one.first, other.first) for one, other in combinations(items, 2) if not one.version.topic):
        raise Invalid("ids", "they are about different people or projects")
    metadata = {
        key: value
        for key, value in latest.marks.get("metadata", {}).items()
        if all(item.marks.get("metadata", {}).get(key, value) == value for item in items)
    }
    shared = {
        "from_label": latest.marks.get("from_label"),
        "metadata": metadata or None,
        "author": latest.first.details.get("author"),
    }
    return draft.add_claim("memory", text=text, valid_from=latest.version.valid_from, details=present(shared | details))


def _split(draft: Draft, step: Step) -> None:
    [item] = items = _items(draft, step.ids, 1, 1)
    if item.version.topic:
        raise Invalid("ids", "a topic has one current memory, so that is not split")
    dependents = draft.load("writes/load_dependents", uids=draft.uids(claim.id for claim in item.claims))
    if resting := next(
        (each for each in dependents if "premises" in each.details and "quote" not in each.details), None
    ):
        raise Invalid("ids", f"{resting.id} was concluded from it, and would end with it")
    carried = {key: item.marks.get(key) for key in (*_CARRIED, "kind", "pinned", "to_label")}
    parts = [_new_memory(draft, text, items, carried | _why(step, items)) for text in step.texts]
    draft.load_by_id(premises := item.first.details.get("premises", ()))
    for part in parts:
        part.valid_to = item.version.valid_to
        if grounds := [draft.claims[each] for each in premises if "quote" not in draft.claims[each].details]:
            rest_on(draft, part, grounds)
    stop(draft, item.claims, item.version.valid_from, None, {"cause": "split", "sources": [part.id for part in parts]})
    read_facts(draft, parts)
    link_mentions(draft)
    _judge(draft, step, items)


def _conclude(draft: Draft, step: Step) -> None:
    """It holds only while all that it was drawn from does."""
    items = _items(draft, step.ids, 2, 50)
    kinds = (
        [{"kind": "pattern"}, {"kind": "principle"}]
        if step.action == "distil"
        else [{"kind": "insight", "held": "An insight waits for review."}]
    )
    for text, details in zip(step.texts, kinds, strict=False):
        rest_on(draft, _new_memory(draft, text, items, details | _why(step, items)), [item.first for item in items])
    link_mentions(draft)
    _judge(draft, step, items)


def _leave(draft: Draft, step: Step) -> None:
    _judge(draft, step, _items(draft, step.ids, memories=False))


def _link(draft: Draft, step: Step) -> None:
    first, *others = _items(draft, step.ids, 2)
    for other in others:
        add_link(draft, "similar_to", first.first.id, other.first.id)


def _conflict(draft: Draft, step: Step) -> None:
    one, other = _items(draft, step.ids, 2, 2)
    doubt(draft, one.first, other.first, "the curator found that they may contradict each other")


def _entity(draft: Draft, name: str) -> Entity:
    if entity := draft.directory.find(name, "ids"):
        return draft.directory.root(entity)
    raise Invalid("ids", f"no entity is known as {name!r}")


def _mention(draft: Draft, step: Step) -> None:
    entity, references = _entity(draft, step.ids[0]), References(draft, step.ids[1:])
    for event_id in references.events:
        draft.add_claim("link", subject=entity.id, text="mentions", details={"sources": [event_id]})
    memories = [each for each in step.ids[1:] if each not in references.events]
    targets = {item.first.id for item in _items(draft, memories, 0 if references.events else 1)}
    for target in sorted(targets):
        draft.add_claim("amendment", subject=entity.id, target=target)
    reamend(draft, targets)


def _propose_merge(draft: Draft, step: Step) -> None:
    entities = [_entity(draft, each) for each in step.ids]
    if len(entities) != 2 or entities[0] is entities[1]:
        raise Invalid("ids", "give two different entities: the one to merge, and the one to keep")
    held = {"cause": CURATED, "held": "The two names may be one entity's."}
    draft.add_claim("merge", subject=entities[0].id, object=entities[1].id, details=held)


def _archive(draft: Draft, step: Step) -> None:
    """No claim is made, so that no answer about time or lineage changes."""
    versions = [item.version for item in _items(draft, step.ids, memories=False)]
    draft.uses += [use_row(draft.space, each.id, draft.now, archived_in=draft.seq) for each in versions]


_TEXTS = {"merge": (0, 1), "rewrite": (1, 1), "split": (2, 20), "distil": (1, 2), "insight": (1, 1)}
_ACTIONS: dict[str, Callable[[Draft, Step], None]] = {
    "merge": _merge,
    "split": _split,
    "rewrite": _rewrite,
    "reclassify": _reclassify,
    "distil": _conclude,
    "insight": _conclude,
    "leave": _leave,
    "link": _link,
    "conflict": _conflict,
    "mention": _mention,
    "propose_merge": _propose_merge,
    "archive": _archive,
}
