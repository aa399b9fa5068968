"""How an entity stands, computed from the live claims about it and about those merged with it."""

from typing import Any

from kg import slots
from kg.names import fold_name
from kg.records import Claim, Entity, EntityState, present
from kg.time_rules import DAWN, FOREVER, timeline
from kg.writing.draft import Draft
from kg.writing.marks import marks_from


def load_claims(draft: Draft, entities: list[Entity]) -> list[Entity]:
    """Load the claims about these entities' merged groups, and return all the members."""
    directory = draft.directory
    member_ids = {each for entity in entities for each in directory.root(entity).member_ids(draft.at)}
    directory.load(member_ids)
    missing = member_ids - draft.entity_claims.keys()
    draft.entity_claims |= {each: [] for each in missing}
    if pages := [slots.of_entity(draft.space, each) for each in missing if each not in draft.born]:
        for claim in draft.load("writes/load_pages", pages=pages):
            draft.entity_claims[claim.subject or ""].append(claim)
    return [directory[each] for each in sorted(member_ids)]


def add_claim(draft: Draft, claim: Claim) -> None:
    """Let a new claim about an entity count at once, so that the rest of the request sees it."""
    ends = [draft.directory[each] for each in (claim.subject, claim.object) if each]
    load_claims(draft, ends)
    claim.page = slots.of_entity(draft.space, ends[0].id)
    draft.entity_claims[ends[0].id].append(claim)
    restate(draft, ends)


def restate(draft: Draft, entities: list[Entity]) -> None:
    members = load_claims(draft, entities)
    claims = {
        member.id: sorted((claim for claim in draft.entity_claims[member.id] if claim.live), key=lambda claim: claim.id)
        for member in members
    }
    parents = {each: claim.object for each in claims for claim in claims[each] if claim.about == "merge"}
    groups: dict[str, list[Entity]] = {}
    for member in members:
        root_id = member.id
        while parent := parents.get(root_id):
            root_id = parent
        groups.setdefault(root_id, []).append(member)

    moved = []
    for root_id, group in groups.items():
        states = {member.id: _own_state(draft, member, claims[member.id]) for member in group}
        _add_group(
            states, root_id, sorted((claim for each in states for claim in claims[each]), key=lambda claim: claim.id)
        )
        for member in group:
            if member.root_id(draft.at) != root_id and member.id not in draft.born:
                moved.append(member.id)
            _set_state(draft, member, states[member.id])
    if moved:
        draft.stir(draft.load("writes/load_claims_naming", ids=moved, space=draft.space))


def _own_state(draft: Draft, entity: Entity, claims: list[Claim]) -> EntityState:
    state: EntityState = {"name": entity.first_name}
    names, keys = [entity.first_name], []
    for details in (claim.details for claim in claims):
        if "name" in details:
            state["name"] = details["name"]
            names.append(details["name"])
        if "kind" in details:
            state["kind"] = details["kind"]
        names += details.get("aliases", ())
        keys += [details["key"]] if "key" in details else []
    state["own_names"], state["own_keys"] = _distinct(names), list(dict.fromkeys(keys))
    for name in (*state["own_names"], *state["own_keys"]):
        if draft.directory.add_name(entity, name):
            draft.new_names.append((entity, name))
    return state


def _distinct(names: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(fold_name(name), name)
    return list(first.values())


def _add_group(states: dict[str, EntityState], root_id: str, claims: list[Claim]) -> None:
    root = states[root_id]
    others = [state for each, state in states.items() if each != root_id]
    for state in others:
        state["merged_into"] = root_id
        if "kind" in state:
            root.setdefault("kind", state["kind"])
    joined = {root_id}
    for claim in claims:
        if claim.about == "merge":
            joined.add(claim.subject or "")
        elif claim.subject in joined:
            # Once merged, what is said of a member is said of the whole.
            root["name"] = claim.details.get("name", root["name"])
            if "kind" in claim.details:
                root["kind"] = claim.details["kind"]
    names = _distinct([name for state in (root, *others) for name in state["own_names"]])
    root["aliases"] = [name for name in names if fold_name(name) != fold_name(root["name"])]
    root["keys"] = [key for state in (root, *others) for key in state["own_keys"]]
    root["members"] = [each for each in states if each != root_id]
    if dated := [claim for claim in claims if claim.valid_from is not None or claim.valid_to is not None]:
        root["periods"] = _periods(dated)


def _periods(dated: list[Claim]) -> list[list[Any]]:
    """An entity has always existed until a claim states a period for it."""
    claims = dated if any(claim.asserts for claim in dated) else [Claim("", "entity", 0), *dated]
    periods = []
    for stretch in timeline([claim.statement("exists") for claim in claims]).stretches:
        support, closers = ([claims[position] for position in each] for each in (stretch.support, stretch.closers))
        label = marks_from(support, closers, stretch.start, stretch.end).get
        start, end = None if stretch.start == DAWN else stretch.start, None if stretch.end == FOREVER else stretch.end
        periods.append([start, label("from_label"), end, label("to_label")])
    return periods


def _set_state(draft: Draft, entity: Entity, state: EntityState) -> None:
    if entity.states and entity.states[-1]["at"] == draft.at:
        entity.states.pop()
    kept: Any = present({key: value if value or key == "periods" else None for key, value in state.items()})
    if not entity.states or entity.states[-1] != kept | {"at": entity.states[-1]["at"]}:
        entity.states.append(kept | {"at": draft.at})
    draft.restated_entities[entity.id] = entity
