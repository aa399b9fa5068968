"""Which parts of the ledger an erasure takes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import orjson

from kg import text as analysis
from kg.audit.graph import VERSIONS, Graph, Key, id_in, label_of
from kg.audit.integrity import references, with_dependents
from kg.errors import Invalid, NotFound
from kg.mentions import NameSpotter, longest
from kg.names import fold_name
from kg.records import Claim, Entity, Version
from kg.stores.base import Row

# Details that hold only ids and the service's own words.
_NO_TEXT = frozenset(
    {
        "sources",
        "premises",
        "mentions",
        "entities",
        "supersedes",
        "replaces",
        "restates",
        "cause",
        "held",
        "source_class",
        "verdict",
        "conflict",
        "kind",
        "model",
    }
)

_SHORTEST_SAYING, _LONGEST_CODED = 6, 2000
_TITLES = frozenset(
    "dr prof mr mrs ms mx miss sir dame aunt auntie uncle cousin grandma grandpa sister brother dear poor old".split()
)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(each)


def _texts(node: Row) -> Iterator[str]:
    """All that a caller wrote in a claim or event."""
    yield from (node[name] for name in ("text", "author", "session") if name in node)
    yield from _strings(orjson.loads(node.get("value", "null")))
    yield from _strings(
        [value for name, value in orjson.loads(node.get("details", "{}")).items() if name not in _NO_TEXT]
    )
    if "occurred_at" in node:
        # With no author, an event's role is its speaker.
        yield from (node["id"], "" if "author" in node else node.get("role", ""))


def _names(entity: Entity) -> set[str]:
    later = (name for state in entity.states for name in (*state.get("own_names", ()), *state.get("own_keys", ())))
    return {fold_name(name) for name in (entity.first_name, *later)}


def _tells_of(longer: str, erased: re.Pattern[str]) -> bool:
    """ "Dr Mira" and "Mira's club" tell of Mira, where "Mira Chen" may be somebody else."""
    rest = re.findall(r"\w+", re.sub(erased, " ", unicodedata.normalize("NFKC", longer)))
    return not rest or any(word[0].islower() or word.lower() in _TITLES for word in rest)


class Scope:
    def __init__(self, graph: Graph, item_ids: Iterable[str], at: int) -> None:
        self._graph, self._at = graph, at
        self._claims = {node["id"]: Claim.from_row(node) for node in graph.nodes["Claim"].values()}
        self._entities = {node["id"]: Entity.from_row(node) for node in graph.nodes["Entity"].values()}
        self._spotter = NameSpotter(graph.space)
        self._erased_names: set[str] = set()
        self._other_names: set[str] = set()
        self.named: set[Key] = set()
        self.namesakes: list[str] = []
        self._members: set[str] = set()
        for item_id in item_ids:
            self._name(item_id)
        self.has_entities = bool(self._members)
        self.keys = self._closed(self.named | (self._naming_members() if self._members else set()))
        self.keys = self._closed(self.keys | self._unnamed_entities())
        self.keys |= self._unused_predicates()

    def to_erase_again(self) -> list[Key]:
        """In an older copy. An entity that went only because nothing named it must not take texts with it there."""
        return sorted(key for key in self.keys if key[0] in ("Claim", "Event") or id_in(key[1]) in self._members)

    def _key(self, item_id: str) -> Key:
        return label_of(item_id), self._graph.uid(item_id)

    def _name(self, item_id: str) -> None:
        label, uid = self._key(item_id)
        if uid not in self._graph.nodes[label]:
            raise NotFound(f"ids: this space has nothing with the id {item_id!r}")
        if label == "Conflict":
            raise Invalid("ids", f"{item_id} is a conflict; give its claims")
        if label == "Entity":
            root = self._entities[self._entities[item_id].root_id(self._at)]
            self._members.update(root.member_ids(self._at))
        elif label in VERSIONS:
            # What replaced it and says the same goes too.
            version, nodes = Version.from_row(self._graph.nodes[label][uid]), self._graph.nodes[label].values()
            alike = (Version.from_row(node) for node in nodes if node["fact_key"].startswith(f"{version.fact}/"))
            uids = [
                self._graph.uid(each.id)
                for each in alike
                if each.valid_from < version.end and version.valid_from < each.end
            ]
            edges = (edge for each in uids for edge in self._graph.edges[label, each])
            self.named.update(("Claim", edge[1]) for edge in edges if edge[0] == "SUPPORTED_BY")
        else:
            self.named.add((label, uid))
            # An undo brings an event back as a copy.
            if label == "Event" and (first := orjson.loads(self._graph.nodes[label][uid]["details"]).get("restates")):
                self._name(first)

    def _naming_members(self) -> set[Key]:
        names = {entity_id: _names(entity) for entity_id, entity in self._entities.items()}
        self._erased_names = {name for each in self._members for name in names[each]}
        within = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, self._erased_names))})(?![^\W_])", re.IGNORECASE)
        longer = [
            each for each, own in names.items() if own.isdisjoint(self._erased_names) and any(map(within.search, own))
        ]
        self._members.update(
            each
            for each in longer
            if _tells_of(self._entities[each].name(self._at), within)
            and within.search(fold_name(self._entities[each].name(self._at)))
        )
        self.namesakes = [each for each in longer if each not in self._members]
        self._erased_names = {name for each in self._members for name in names[each]}
        self._other_names = {name for each, own in names.items() if each not in self._members for name in own}
        for name in self._erased_names | self._other_names:
            self._spotter.learn(name)
        found = {self._key(each) for each in self._members}
        for label in ("Event", "Claim"):
            for uid, node in self._graph.nodes[label].items():
                if node.get("about") not in ("entity", "merge") and (
                    spotted := {name for text in _texts(node) for name in self._spot(text)}
                ):
                    # Text that its caller linked to a namesake is about that one.
                    linked = {
                        name
                        for each in references(node)
                        if each in names and each not in self._members
                        for name in names[each]
                    }
                    found.update([(label, uid)] * bool(spotted - linked))
        return found

    def _spot(self, text: str) -> set[str]:
        if "_" in text and (found := self._spot(text.replace("_", " "))):
            return found
        folded = fold_name(text)
        if not any(name in folded for name in self._erased_names):
            return set()
        return self._erased_names.intersection(longest(self._spotter.spot(text), lambda name: True))

    def names_an_erased_entity(self, text: str) -> bool:
        return bool(self._spot(text))

    @cached_property
    def _sayings(self) -> list[str]:
        """The named items' texts and values, and their codes such as "violet-72"."""
        nodes = (self._graph.nodes[label][uid] for label, uid in self.named)
        said = [
            fold_name(text).rstrip(".!")
            for node in nodes
            for text in (node.get("text", ""), *_strings(orjson.loads(node.get("value", "null"))))
        ]
        codes = [
            word
            for text in said
            for word in re.findall(r"[\w@.-]*\w", text[:_LONGEST_CODED])
            if not word.isalpha() and any(map(str.isalpha, word))
        ]
        return [each for each in {*said, *codes} if len(each) >= _SHORTEST_SAYING]

    def is_quoted_in(self, text: str) -> bool:
        folded = fold_name(text)
        return bool(text) and (self.names_an_erased_entity(text) or any(each in folded for each in self._sayings))

    def _closed(self, keys: set[Key]) -> set[Key]:
        """With what derives from them, the other claims of the same memory, and the ends of values that are gone."""
        while True:
            keys = with_dependents(self._graph, keys)
            gone = [self._claims[id_in(uid)] for label, uid in keys if label == "Claim"]
            firsts = {
                self._key(claim.details["restates"])
                for claim in gone
                if claim.asserts and "restates" in claim.details and self._key(claim.id) in self.named
            }
            values = {_value(claim) for claim in gone if claim.asserts}
            kept = [claim for claim in self._claims.values() if self._key(claim.id) not in keys]
            values -= {_value(claim) for claim in kept if claim.asserts}
            more = firsts | {self._key(claim.id) for claim in kept if not claim.asserts and _value(claim) in values}
            if more <= keys:
                return keys
            keys |= more

    def _unnamed_entities(self) -> set[Key]:
        graph = self._graph
        naming: defaultdict[bool, set[str]] = defaultdict(set)
        for label in ("Claim", "Event"):
            for uid, node in graph.nodes[label].items():
                goes = (label, uid) in self.keys
                if goes or not self._came_along(node):
                    naming[goes].update(each for each in references(node) if each in self._entities)
        return {self._key(each) for each in naming[True] - naming[False]}

    def _came_along(self, node: Row) -> bool:
        """A kind or key that was given with the erased claim that made an entity is no reason to keep that."""
        entity = self._graph.item(node["subject"]) if node.get("about") == "entity" else None
        return bool(
            entity and node["recorded_from"] == entity["recorded_from"] and self._key(entity["named_by"]) in self.keys
        )

    def _unused_predicates(self) -> set[Key]:
        """A predicate's name can tell as much as a value. One that the space declared stays."""
        used: defaultdict[bool, set[str | None]] = defaultdict(set)
        for claim in self._claims.values():
            used[self._key(claim.id) in self.keys].add(claim.predicate)
        unused = used[True] - used[False]
        return {
            ("Predicate", uid)
            for uid, node in self._graph.nodes["Predicate"].items()
            if node["name"] in unused and node["source"] == "undeclared"
        }

    def holds_its_text(self, text: str) -> bool:
        """Whether a text seems to say what one of the named items does."""
        if self.names_an_erased_entity(text):
            return True
        terms = set(map(analysis.term, analysis.words(text)))
        for label, uid in self.named:
            node = self._graph.nodes[label][uid]
            value = self._entities[node["object"]].first_name if "object" in node else node.get("value", "")
            said = f"{orjson.loads(node.get('details', '{}')).get('quote', '')} {node.get('text', '')} {value}"
            own = {analysis.term(word) for word in analysis.words(said) if word not in analysis.STOP_WORDS}
            shared = own & terms
            if shared and (2 * len(shared) >= len(own) or any(not term.isalpha() for term in shared)):
                return True
        return False

    def sources_left(self) -> list[str]:
        """The events and memories behind the named items that stay, and still hold their text."""
        graph, seen = self._graph, set[str]()
        waiting = [id_in(uid) for label, uid in self.named if label == "Claim"]
        while waiting:
            claim = self._claims.get(waiting.pop())
            more = [each for each in (claim.details.get("sources", ()) if claim else ()) if each not in seen]
            seen.update(more)
            waiting += more
        nodes = (graph.item(each) for each in sorted(seen) if self._key(each) not in self.keys)
        return [node["id"] for node in nodes if node and "text" in node and self.holds_its_text(node["text"])]


def _value(claim: Claim) -> tuple[object, ...]:
    said = claim.object or claim.value if claim.about == "knowledge" else claim.text
    return (
        (claim.about, claim.subject, claim.details.get("topic"), said)
        if claim.about in ("knowledge", "memory") and said
        else (claim.id,)
    )
