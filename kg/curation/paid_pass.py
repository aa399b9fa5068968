"""The steps that a language model proposes, for the candidates only. The actions' own checks decide."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from kg.curation.actions import Step
from kg.curation.sameness import keeps_the_particulars
from kg.curation.survey import Subject, Survey
from kg.pipeline import prompts
from kg.recall.index import KNOWLEDGE
from kg.records import CURATED, present, to_json
from kg.redaction import redact
from kg.stores.base import Row
from kg.writing.contradictions import are_apart

CASES_A_CALL = 8
_RELATED = 0.6
_MOST_IN_A_CASE = 5
_LONG, _LONGEST = 300, 4000
_LONGEST_REASONING = 1000
_REWORDING = ("merge", "rewrite", "split")


def _has_been_asked(survey: Survey, group: list[Subject]) -> bool:
    return any(
        each.details.get("cause") == CURATED and (each.details.get("verdict") == "leave" or "model" in each.details)
        for each in survey.weighings(group)
    )


def candidates(survey: Survey, as_one: bool) -> Iterator[list[Subject]]:
    """Clusters of related memories, and single items that are long or in a caller's own words."""
    if as_one:
        if group := [
            each
            for each in survey.subjects(np.flatnonzero(survey.new & survey.open).tolist()).values()
            if len(each.item.text) <= _LONGEST
        ]:
            yield group[:20]
        return
    taken: set[str] = set()
    for case in survey.cases():
        group = []
        for subject in (case.subject, *(other for nearness, other in case.near if nearness >= _RELATED)):
            fits = len(subject.item.text) <= _LONGEST and not subject.item.contested and len(group) < _MOST_IN_A_CASE
            if fits and not any(are_apart(subject.claims[0], each.claims[0]) for each in group):
                group.append(subject)
        worth_asking = len(group) > 1 or (group and len(group[0].item.text) > _LONG)
        if worth_asking and case.subject.id not in taken:
            taken.update(each.id for each in group)
            if not _has_been_asked(survey, group):
                yield group
    worded = [
        each
        for each in np.flatnonzero(survey.new & survey.open & (survey.types == KNOWLEDGE)).tolist()
        if survey.index.is_worded(each)
    ]
    for subject in survey.subjects(worded).values():
        if _LONG // 3 < len(subject.item.text) <= _LONGEST and not _has_been_asked(survey, [subject]):
            yield [subject]


def material(groups: list[list[Subject]]) -> str:
    def shown(number: int, subject: Subject) -> Row:
        item = subject.item
        return present(
            {
                "item": number,
                "type": item.type,
                "kind": item.kind,
                "text": item.text,
                "period": item.period,
                "session": min(subject.sessions, default=None),
            }
        )

    cases = (
        {"case": number, "items": [shown(*each) for each in enumerate(group, 1)]}
        for number, group in enumerate(groups, 1)
    )
    return "\n".join(map(to_json, cases))


def steps(groups: list[list[Subject]], answer: prompts.Decisions, model: str) -> Iterator[tuple[Step, Step]]:
    """For each case, what the model proposes, and the verdict to record if that is refused."""
    proposer = {"model": model, "prompt_version": prompts.VERSION}
    decisions = {each.case: each for each in reversed(answer.decisions) if each}
    for number, group in enumerate(groups, 1):
        decision = decisions.get(number) or prompts.Decision(
            case=number, action="leave", reasoning="The model proposed nothing."
        )
        reason, texts = (
            redact(decision.reasoning[:_LONGEST_REASONING], []),
            [redact(each, []) for each in decision.texts if each.strip()],
        )
        chosen = [group[each - 1] for each in dict.fromkeys(decision.items) if 0 < each <= len(group)] or group
        leave = Step("leave", [each.id for each in group], reason, proposer=proposer)
        if decision.action == "leave" or not _is_sound(decision.action, chosen, texts):
            yield leave, leave
        else:
            kind = decision.kind.strip().lower()[:200] or None
            yield Step(decision.action, [each.id for each in chosen], reason, texts, kind, proposer), leave


def _is_sound(action: str, chosen: list[Subject], texts: list[str]) -> bool:
    if action == "insight":
        return any(one.sessions.isdisjoint(other.sessions) for one, other in combinations(chosen, 2))
    if action in ("split", "reclassify") and any(each.item.topic for each in chosen if each.item.type == "memory"):
        return False
    return action not in _REWORDING or not texts or keeps_the_particulars([each.item.text for each in chosen], texts)
