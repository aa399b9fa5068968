"""Declaring what a predicate means."""

from kg import slots
from kg.predicates import Cardinality, Meaning, built_in
from kg.writing.draft import Draft


def use_predicate(draft: Draft, name: str) -> Meaning:
    """Record what the vocabulary says when a space first uses a name, so that recomputing needs only the ledger."""
    if meaning := draft.declared.get(name):
        return meaning
    if recorded := draft.memo.declarations.recorded(name, draft.at):
        return recorded[1]
    meaning = draft.declared[name] = built_in(name)
    if meaning.stands_for:
        use_predicate(draft, meaning.stands_for)
    return meaning


def declare(draft: Draft, name: str, cardinality: Cardinality) -> None:
    before = draft.meaning(name)
    after = Meaning(name, "space", cardinality, opposite=before.opposite)
    if after == before:
        return
    redeclare(draft, after)


def redeclare(draft: Draft, after: Meaning) -> None:
    name, cardinality, before = after.name, after.cardinality, draft.meaning(after.name)
    draft.declared[name] = after
    if before.cardinality != cardinality or before.stands_for:
        draft.stir(draft.load("writes/load_page_range", **slots.under(slots.of_predicate(draft.space, name))))
    if before.stands_for:
        # What was said under this name now leaves the predicate that it stood for.
        others = draft.load("writes/load_page_range", **slots.under(slots.of_predicate(draft.space, before.stands_for)))
        draft.stir(claim for claim in others if claim.predicate == name)
