"""Gathers from the store the part of the ledger that some nodes are in, and the nodes computed from it."""

from collections import defaultdict
from collections.abc import Iterable

import orjson

from kg import slots
from kg.audit import ties
from kg.audit.differences import run_rows
from kg.audit.finder import Finder, damaged
from kg.audit.graph import LEDGER, VERSIONS, Graph, Key, id_in, label_of
from kg.audit.replay import Part
from kg.records import to_json
from kg.stores.base import Row

# The signature under which a version's marks hold its predicate's conflict.
_CONTESTED = "undeclared"


class Closure:
    def __init__(self, finder: Finder) -> None:
        self._finder, self._read, self._space = finder, finder.graph, finder.space
        self._own: dict[str, Row] = {}
        # For each entity, all that it was ever merged with and the claims about them, as one set of ids.
        self._described: dict[str, frozenset[str]] = {}
        self._groups: set[tuple[str, str]] = set()
        self._changes: set[int] = set()
        self._predicates: set[str] = set()
        self._widened: set[str] = set()

    def add(self, nodes: Iterable[Row]) -> None:
        """With all that is tied to them, either way."""
        finder = self._finder
        while new := {node["id"]: node for node in nodes if node["id"] not in self._own}:
            self._own |= new
            claims = [node for node in new.values() if "about" in node]
            entity_ids = [each for each in new if label_of(each) == "Entity"]
            finder.explore(new.keys() - entity_ids)
            named = self._describe({*entity_ids, *(each for claim in claims for each in ties.ends(claim))})
            successors = self._enter_changes([*new.values(), *finder.load(named), *self._first_needed_by(claims)])
            tied = [(claim, each) for claim in claims for each in ties.tied_ids(claim)]
            # What a claim replaced may have been erased since.
            finder.need(each for claim, each in tied if each in ties.references(claim))
            others = [*successors, *(node for each in new for node in finder.read_naming(each) if "about" in node)]
            nodes = [
                *finder.load(each for _, each in tied),
                *finder.load(each for entity_id in entity_ids for each in self._described[entity_id]),
                *(node for node in others if not self._own.keys().isdisjoint(ties.tied_ids(node))),
                *finder.of_topics(filter(None, map(ties.topic_of, claims))),
                *self._competing_with(claims),
            ]

    def add_statements_about(self, entity_ids: Iterable[str]) -> None:
        """For entities whose names or merges are to change."""
        rows = [{"id": each} for each in self._describe(set(entity_ids)) if label_of(each) == "Entity"]
        self.add(node for end in ("subject", "object") for node in self._finder.naming(end, rows))

    def add_contested(self, predicates: Iterable[str]) -> bool:
        """All the contested versions of a predicate share one conflict. False if those of these were all in already."""
        new = set(predicates) - self._widened
        self._widened |= new
        for name in new:
            bounds = slots.under(slots.of_predicate(self._space, name))
            rows = self._finder.run("audit/ever_contested", word=to_json(_CONTESTED), **bounds)
            self.add(self._finder.found("Claim", rows))
        return bool(new)

    def _describe(self, entity_ids: set[str]) -> set[str]:
        finder, frontier, seen = self._finder, entity_ids - self._described.keys(), set[str]()
        while frontier:
            seen |= frontier
            # An entity has an edge to each claim that ever counted for it, and that includes the merges into it.
            edges = (edge for node in finder.need(frontier) for edge in self._read.edges["Entity", node["uid"]])
            claims = finder.need(id_in(edge[1]) for edge in edges if edge[0] == "SUPPORTED_BY")
            claims += finder.naming("subject", [{"id": each, "about": ties.ABOUT_ENTITIES} for each in frontier])
            self._described |= {each: frozenset([each]) for each in frontier if each not in self._described}
            joined: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
            for claim in claims:
                joined[tuple(ties.ends(claim))].append(claim["id"])
            frontier = {each for ends in joined for each in ends if each not in self._described}
            for ends, claim_ids in joined.items():
                whole = frozenset(claim_ids).union(*(self._described.get(each, [each]) for each in ends))
                self._described |= {each: whole for each in whole if label_of(each) == "Entity"}
        return set().union(*{self._described[each] for each in entity_ids})

    def _first_needed_by(self, claims: list[Row]) -> list[Row]:
        new = [node for node in self._finder.meanings.needed_by(claims) if node["uid"] not in self._predicates]
        self._predicates.update(node["uid"] for node in new)
        return new

    def _enter_changes(self, nodes: list[Row]) -> list[Row]:
        """Note the changes that moved these. Gives their claims that replace others, to which no edge need lead."""
        numbers = {turn["seq"] for node in nodes for turn in orjson.loads(node.get("turns", "[]"))}
        numbers |= {node["retracted_in"] for node in nodes if "retracted_in" in node}
        numbers = numbers.union(map(ties.change_of, nodes)) - self._changes
        self._changes |= numbers
        uids, words = [slots.of_change(self._space, seq) for seq in numbers], list(map(to_json, ties.SUCCESSION))
        return self._finder.found("Claim", run_rows(self._finder.run, "audit/recorded_holding", uids, words=words))

    def _competing_with(self, claims: list[Row]) -> list[Row]:
        meanings = self._finder.meanings
        asked = {(name, self._described[subject]) for claim in claims for name, subject in meanings.groups(claim)}
        groups = {(name, each) for name, whole in asked for each in whole if label_of(each) == "Entity"} - self._groups
        self._groups |= groups
        found = []
        for end in ("subject", "object"):
            names: defaultdict[str, set[str]] = defaultdict(set)
            for name, subject in groups:
                names[subject] |= meanings.spellings(name, end)
            rows = [{"id": subject, "predicates": sorted(some)} for subject, some in names.items() if some]
            found += self._finder.naming(end, rows)
        return [node for node in found if not groups.isdisjoint(meanings.groups(node))]

    def part(self) -> Part:
        finder, graph = self._finder, Graph(self._space)
        context = set().union(*set(self._described.values())) - self._own.keys()
        for node in finder.need([*self._own, *context]):
            graph.nodes[label_of(node["id"])][node["uid"]] = node
        graph.nodes["Predicate"] = {uid: self._read.nodes["Predicate"][uid] for uid in self._predicates}
        changes = finder.fetch("Change", (slots.of_change(self._space, seq) for seq in self._changes))
        graph.nodes["Change"] = {change["uid"]: change for change in changes}
        recorded = {digest for change in changes for digest in orjson.loads(change["digests"])}
        nodes = (node for label in LEDGER for node in graph.nodes[label].values())
        if len(changes) < len(self._changes) or any(node["digest"] not in recorded for node in nodes):
            raise damaged()
        return Part(graph, context)

    def computed(self, erased: Iterable[Key]) -> set[Key]:
        """The stored nodes that were computed from the part, or that name an entity that is to be erased."""
        finder, own = self._finder, list(map(self._read.key, self._own))
        claims, entities = ([key for key in own if key[0] == label] for label in ("Claim", "Entity"))
        erased = [key for key in erased if key[0] == "Entity"]
        found = {
            label: finder.pointing(label, "SUPPORTED_BY", claims)
            + finder.pointing(label, "SUBJECT|OBJECT|MENTIONS", erased)
            for label in VERSIONS
        }
        shared = (conflicts[_CONTESTED] for node in found["Knowledge"] for conflicts in _contests(node))
        found["Conflict"] = finder.pointing("Conflict", "DISPUTES", claims) + finder.load(shared)
        found["Name"] = finder.pointing("Name", "NAMES", entities)
        found["Slot"] = finder.found(
            "Slot", (row for each in self._prefixes() for row in finder.filed("Slot", "uid", each))
        )
        return {(label, node["uid"]) for label, nodes in found.items() for node in nodes}

    def _prefixes(self) -> set[str]:
        """Of the keys of all its slots."""
        memories = [node for node in self._own.values() if node.get("about") == "memory"]
        return {f"{slots.of_predicate(self._space, name)}/{subject}" for name, subject in self._groups} | {
            f"{self._space}/m/-/{node['id']}" if topic is None else slots.of_topic(self._space, topic)
            for node, topic in zip(memories, map(ties.topic_of, memories), strict=True)
        }


def _contests(version: Row) -> list[Row]:
    marks = orjson.loads(version["marks"])
    return [each["conflicts"] for each in marks if _CONTESTED in each.get("conflicts", ())]
