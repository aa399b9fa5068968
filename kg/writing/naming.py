"""From the names in a request to entities, made where they are new."""

from collections.abc import Iterable

from kg import ids
from kg.errors import Invalid
from kg.mentions import longest
from kg.names import fold_name
from kg.records import Entity
from kg.schemas.writes import EntityName
from kg.stores.base import Row
from kg.writing import entity_states
from kg.writing.draft import Draft


def look_up(draft: Draft, refs: Iterable[str | EntityName | None]) -> None:
    names: list[str | None] = []
    for ref in refs:
        names += (ref.id, ref.key, ref.name) if isinstance(ref, EntityName) else (ref,)
    draft.directory.look_up(filter(None, names))


def resolve(draft: Draft, ref: str | EntityName, field: str, named_by: str) -> str:
    """The id of the entity that is meant. Anything new that the reference says of it is recorded."""
    if isinstance(ref, str):
        return (draft.directory.find(ref, field) or _create(draft, ref, field, named_by)).id
    entity = identify(draft, ref, field, named_by)
    state = draft.directory.root(entity).state(draft.at)
    news: Row = {}
    if ref.key and ref.key not in state.get("keys", ()):
        news["key"] = ref.key
    if ref.kind and ref.kind != state.get("kind"):
        news["kind"] = ref.kind
    if ref.name and not draft.directory.named(ref.name):
        nameless = fold_name(state["name"]) == fold_name(ref.key or "")
        news |= {"name": ref.name} if nameless else {"aliases": [ref.name]}
    if news:
        entity_states.add_claim(draft, draft.add_claim("entity", subject=entity.id, details=news))
    return entity.id


def identify(draft: Draft, ref: EntityName, field: str, named_by: str) -> Entity:
    directory, within = draft.directory, f"{field}." if field else ""
    keyed = directory.with_key(ref.key) if ref.key else None
    if ref.id:
        entity = directory.with_id(ref.id)
        if entity is None:
            raise Invalid(f"{within}id", f"this space has no entity with the id {ref.id!r}")
        if keyed and directory.root(keyed) is not directory.root(entity):
            raise Invalid(f"{within}key", f"is already the key of {keyed.id}; merge the two if they are one")
        return entity
    if keyed:
        return keyed
    name = ref.name or ref.key
    if name is None:
        raise Invalid(f"{within}name", "give a name, a key or an id")
    namesakes = directory.named(name)
    if ref.key:
        # The key may have been used as a name before it was given as a key.
        namesakes = directory.named(ref.key) or namesakes
        # A new key goes to the entity of that name that has none. Those that have one are somebody else.
        namesakes = [each for each in namesakes if not directory.root(each).state(draft.at).get("keys")]
    return directory.only(namesakes, name, f"{within}name") or _create(draft, name, f"{within}name", named_by)


def _create(draft: Draft, name: str, field: str, named_by: str) -> Entity:
    if ids.could_be_ours(name, ids.ENTITY):
        raise Invalid(field, f"this space has no entity with the id {name!r}")
    entity = Entity(draft.ids.next(ids.ENTITY), name, draft.at)
    draft.directory.add_name(entity, name)
    draft.born[entity.id] = named_by
    return entity


def mentioned_in(draft: Draft, texts: list[str]) -> list[list[str]]:
    """The entities named in each text. A longer name hides those within it; namesakes are not guessed at."""
    spotter = draft.memo.names
    spotter.catch_up(draft.run, draft.head.named_seq)
    for name in (*(draft.directory[each].first_name for each in draft.born), *(name for _, name in draft.new_names)):
        spotter.learn(name)
    spotted = [spotter.spot(text) for text in texts]
    names = {name for spots in spotted for *_, name in spots}
    draft.directory.look_up(names)
    bearers = {name: draft.directory.named(name) for name in names}
    found = (longest(spots, lambda name: bool(bearers[name])) for spots in spotted)
    return [[bearers[name][0].id for name in names if len(bearers[name]) == 1] for names in found]
