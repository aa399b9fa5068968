"""Finds entities by id, key, name or alias, as known at one time. Reads and writes share it."""

from collections.abc import Iterable

from kg import ids
from kg.errors import Invalid
from kg.names import fold_name
from kg.records import Entity
from kg.stores.base import Row, Run


def lookup_key(space: str, name: str) -> str:
    return f"{space}/{ids.short_hash(fold_name(name))}"


def _no_rows(query: str, /, **parameters: object) -> list[Row]:
    return []


class Directory:
    def __init__(self, run: Run, space: str, known_at: int) -> None:
        self._run, self._space, self.known_at = run, space, known_at
        self.entities: dict[str, Entity] = {}
        # Every entity that ever went by a name. Its state says whether it did at `known_at`.
        self._candidates: dict[str, list[Entity]] = {}

    @classmethod
    def in_memory(cls, space: str) -> "Directory":
        """One that asks no store, and knows only the names that it is given."""
        return cls(_no_rows, space, 0)

    def as_known(self, known_at: int) -> "Directory":
        """The same entities, as known at another time."""
        other = Directory(self._run, self._space, known_at)
        other.entities, other._candidates = self.entities, self._candidates
        return other

    def __getitem__(self, entity_id: str) -> Entity:
        if entity_id not in self.entities:
            self.load([entity_id])
        return self.entities[entity_id]

    def adopt(self, row: Row) -> Entity:
        if row["id"] not in self.entities:
            self.entities[row["id"]] = Entity.from_row(row)
        return self.entities[row["id"]]

    def load(self, entity_ids: Iterable[str | None]) -> None:
        missing = {each for each in entity_ids if each and each not in self.entities}
        if missing:
            for row in self._run("reads/entities_by_id", uids=[f"{self._space}/{each}" for each in missing]):
                self.adopt(row["node"])

    def look_up(self, names: Iterable[str], rows: list[Row] | None = None) -> None:
        """Fetch all that these names, keys or ids may mean, in one go; or take it from rows already fetched."""
        missing = {folded for name in names if (folded := fold_name(name)) not in self._candidates}
        if not missing:
            return
        self.load(name for name in missing if ids.has_prefix(name, ids.ENTITY))
        by_key = {f"{self._space}/{ids.short_hash(name)}": self._candidates.setdefault(name, []) for name in missing}
        for row in self._run("reads/entities_by_name", lookups=list(by_key)) if rows is None else rows:
            if (entity := self.adopt(row["node"])) not in by_key[row["lookup"]]:
                by_key[row["lookup"]].append(entity)

    def add_name(self, entity: Entity, name: str) -> bool:
        """Note a name that the change being written gives to an entity. True if it never had that name."""
        self.entities[entity.id] = entity
        candidates = self._ever_called(name)
        if entity in candidates:
            return False
        candidates.append(entity)
        return True

    def root(self, entity: Entity) -> Entity:
        """The entity that stands for this one's merged group."""
        return self[entity.root_id(self.known_at)] if entity.states else entity

    def with_id(self, entity_id: str) -> Entity | None:
        if not ids.has_prefix(entity_id, ids.ENTITY):
            return None
        if entity_id not in self.entities:
            self.look_up([entity_id])
        entity = self.entities.get(entity_id)
        return entity if entity and entity.recorded_from <= self.known_at else None

    def with_key(self, key: str) -> Entity | None:
        for entity in self._ever_called(key):
            if entity.states and key in entity.state(self.known_at).get("own_keys", ()):
                return entity
        return None

    def named(self, name: str) -> list[Entity]:
        """One entity for each merged group that goes by this name: the member that bears it, where only one does."""
        by_root: dict[str, Entity] = {}
        for entity in self._ever_called(name):
            if entity.recorded_from <= self.known_at and (not entity.states or self._bears(entity, name)):
                root = self.root(entity)
                by_root[root.id] = root if root.id in by_root else entity
        return [by_root[root_id] for root_id in sorted(by_root)]

    def find(self, text: str, field: str) -> Entity | None:
        """The entity with this id, or else this key, or else this name."""
        if entity := self.with_id(text) or self.with_key(text):
            return entity
        return self.only(self.named(text), text, field)

    def only(self, namesakes: list[Entity], name: str, field: str) -> Entity | None:
        if len(namesakes) > 1:
            states = {root.id: root.state(self.known_at) for root in map(self.root, namesakes)}
            candidates = [
                {"id": root_id, "name": state["name"], "kind": state.get("kind"), "keys": state.get("keys", [])}
                for root_id, state in states.items()
            ]
            choices = ", ".join(state.get("keys", [root_id])[0] for root_id, state in list(states.items())[:20])
            message = f"{name!r} fits {len(namesakes)} entities; give the key or id of one: {choices}"
            raise Invalid(field, message, code="ambiguous_name", candidates=candidates[:100])
        return namesakes[0] if namesakes else None

    def _ever_called(self, name: str) -> list[Entity]:
        folded = fold_name(name)
        if folded not in self._candidates:
            self.look_up([name])
        return self._candidates[folded]

    def _bears(self, entity: Entity, name: str) -> bool:
        own = [entity.first_name, *entity.state(self.known_at).get("own_names", ())]
        return fold_name(name) in map(fold_name, own)
