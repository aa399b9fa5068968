"""Which parts of the ledger an erasure takes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import orjson

from kg import text as analysis
from kg.audit.finder import Finder
from kg.audit.graph import VERSIONS, Key, id_in, label_of
from kg.audit.ties import ABOUT_ENTITIES, REPETITION, details_of, references, topic_of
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
        *REPETITION,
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


def _texts(label: str, node: Row) -> Iterator[str]:
    """All that a caller wrote in a claim or event."""
    yield from filter(None, map(node.get, ("text", "author", "session")))
    yield from _strings(orjson.loads(node.get("value") or "null"))
    yield from _strings(
        [value for name, value in orjson.loads(node.get("details") or "{}").items() if name not in _NO_TEXT]
    )
    if label == "Event":
        # With no author, an event's role is its speaker.
        yield from (id_in(node["uid"]), "" if node.get("author") else node.get("role") or "")


def _names(entity: Row) -> set[str]:
    states = orjson.loads(entity.get("states") or "[]")
    later = (name for state in states for name in (*state.get("own_names", ()), *state.get("own_keys", ())))
    return {fold_name(name) for name in (entity["first_name"], *later)}


def _tells_of(longer: str, erased: re.Pattern[str]) -> bool:
    """ "Dr Mira" and "Mira's club" tell of Mira, where "Mira Chen" may be somebody else."""
    rest = re.findall(r"\w+", re.sub(erased, " ", unicodedata.normalize("NFKC", longer)))
    return not rest or any(word[0].islower() or word.lower() in _TITLES for word in rest)


class Scope:
    def __init__(self, finder: Finder, item_ids: list[str], at: int) -> None:
        self._finder, self._graph, self._at = finder, finder.graph, at
        self._spotter = NameSpotter(finder.graph.space)
        self._erased_names: set[str] = set()
        self.named: set[Key] = set()
        self.namesakes: list[str] = []
        self._members: set[str] = set()
        finder.load(item_ids)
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
        return self._graph.key(item_id)

    def _entity(self, entity_id: str) -> Entity:
        return Entity.from_row(self._finder.need([entity_id])[0])

    def _going(self, *labels: str) -> list[Row]:
        return [self._graph.nodes[label][uid] for label, uid in self.keys if label in labels]

    def _name(self, item_id: str) -> None:
        label, uid = self._key(item_id)
        if not (found := self._finder.load([item_id])):
            raise NotFound(f"ids: this space has nothing with the id {item_id!r}")
        if label == "Conflict":
            raise Invalid("ids", f"{item_id} is a conflict; give its claims")
        if label == "Entity":
            self._members.update(self._entity(self._entity(item_id).root_id(self._at)).member_ids(self._at))
        elif label in VERSIONS:
            # What replaced it and says the same goes too.
            version = Version.from_row(found[0])
            alike = map(Version.from_row, self._finder.versions_beside(label, version.fact))
            uids = [
                self._graph.uid(each.id)
                for each in alike
                if each.fact == version.fact and each.valid_from < version.end and version.valid_from < each.end
            ]
            edges = (edge for each in uids for edge in self._graph.edges[label, each])
            claims = self._finder.need(id_in(edge[1]) for edge in edges if edge[0] == "SUPPORTED_BY")
            self.named.update(("Claim", node["uid"]) for node in claims)
        else:
            self.named.add((label, uid))
            # An undo brings an event back as a copy.
            if label == "Event" and (first := details_of(found[0]).get("restates")):
                self._name(first)

    def _names_holding(self, names: set[str]) -> dict[str, set[str]]:
        """All the names of each entity that has one of these within a name. No other name can hide one in a text."""
        everyone = ((id_in(row["uid"]), _names(row)) for row in self._finder.sweep("audit/names"))
        return {each: own for each, own in everyone if any(name in whole for whole in own for name in names)}

    def _naming_members(self) -> set[Key]:
        asked = {name for node in self._finder.need(self._members) for name in _names(node)}
        names = self._names_holding(asked)
        longest_first = "|".join(map(re.escape, sorted(asked, key=len, reverse=True)))
        within = re.compile(rf"(?<![^\W_])(?:{longest_first})(?![^\W_])", re.IGNORECASE)
        longer = [each for each, own in names.items() if own.isdisjoint(asked) and any(map(within.search, own))]
        called = {node["id"]: Entity.from_row(node).name(self._at) for node in self._finder.need(longer)}
        self._members.update(
            each for each, name in called.items() if _tells_of(name, within) and within.search(fold_name(name))
        )
        self.namesakes = [each for each in longer if each not in self._members]
        self._erased_names = {name for each in self._members for name in names[each]}
        if not all(any(name in whole for name in asked) for whole in self._erased_names):
            names = self._names_holding(self._erased_names)
        for name in set().union(*names.values()):
            self._spotter.learn(name)
        found = set(map(self._key, self._members))
        for label in ("Event", "Claim"):
            spotted = {
                id_in(row["uid"]): some
                for row in self._finder.sweep(f"audit/texts:{label}")
                if (some := {name for text in _texts(label, row) for name in self._spot(text)})
            }
            for node in self._finder.fetch(label, map(self._graph.uid, spotted)):
                # Text that its caller linked to a namesake is about that one.
                linked = {
                    name for each in references(node) if each not in self._members for name in names.get(each, ())
                }
                if node.get("about") not in ABOUT_ENTITIES and spotted[node["id"]] - linked:
                    found.add((label, node["uid"]))
        return found

    def _spot(self, text: str) -> set[str]:
        if "_" in text and (found := self._spot(text.replace("_", " "))):
            return found
        folded = fold_name(text)
        if not any(name in folded for name in self._erased_names):
            return set()
        return self._erased_names.intersection(longest(self._spotter.spot(text), lambda name: True))

    def names_an_erased_entity(self, text: str) -> bool:
        return bool(self._erased_names and self._spot(text))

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
            keys = self._finder.with_dependents(keys)
            nodes = (self._graph.nodes[label][uid] for label, uid in keys if label == "Claim")
            gone = [node for node in nodes if Claim.from_row(node).asserts]
            restating = (details_of(node) for node in gone if ("Claim", node["uid"]) in self.named)
            firsts = self._finder.need(details["restates"] for details in restating if "restates" in details)
            copies = (details_of(self._graph.nodes[label][uid]) for label, uid in self.named if label == "Claim")
            firsts += self._finder.need(details["copy_of"] for details in copies if "copy_of" in details)
            values = {_value(Claim.from_row(node)) for node in gone}
            kept = [Claim.from_row(node) for node in self._saying_the_same(gone) if ("Claim", node["uid"]) not in keys]
            values -= {_value(claim) for claim in kept if claim.asserts}
            more = {self._key(node["id"]) for node in firsts}
            more |= {self._key(claim.id) for claim in kept if not claim.asserts and _value(claim) in values}
            if more <= keys:
                return keys
            keys |= more

    def _saying_the_same(self, claims: list[Row]) -> list[Row]:
        """And some others. What closes a memory with no topic concerns it, and so goes with it anyway."""
        said = defaultdict(set)
        for node in claims:
            if node["about"] == "knowledge":
                said[node["subject"]].add(node.get("object") or node["value"])
        rows = [{"id": subject, "said": sorted(values)} for subject, values in said.items()]
        return self._finder.naming("subject", rows) + self._finder.of_topics(filter(None, map(topic_of, claims)))

    def _unnamed_entities(self) -> set[Key]:
        going = Counter(each for node in self._going("Claim", "Event") for each in set(references(node)))

        def is_named_by(entity_id: str, nodes: Iterable[Row]) -> bool:
            staying = (node for node in nodes if self._key(node["id"]) not in self.keys)
            return any(entity_id in references(node) and not self._came_along(node) for node in staying)

        # One more than go is enough to keep a hub, of which no more need then be read.
        doubtful = [
            each
            for each, count in going.items()
            if label_of(each) == "Entity"
            and self._key(each) not in self.keys
            and not is_named_by(each, self._finder.some_naming(each, count + 1))
        ]
        self._finder.explore(doubtful)
        return {self._key(each) for each in doubtful if not is_named_by(each, self._finder.referring_to(each))}

    def _came_along(self, node: Row) -> bool:
        """A kind or key that was given with the erased claim that made an entity is no reason to keep that."""
        if node.get("about") != "entity":
            return False
        [entity] = self._finder.need([node["subject"]])
        return node["recorded_from"] == entity["recorded_from"] and self._key(entity["named_by"]) in self.keys

    def _unused_predicates(self) -> set[Key]:
        """A predicate's name can tell as much as a value. One that the space declared stays."""
        going = Counter(node["predicate"] for node in self._going("Claim") if "predicate" in node)
        return {
            ("Predicate", node["uid"])
            for name, count in going.items()
            for node in self._finder.meanings.declarations.get(name, ())
            if node["source"] == "undeclared" and not self._finder.is_used_beyond(name, count)
        }

    def holds_its_text(self, text: str) -> bool:
        """Whether a text seems to say what one of the named items does."""
        if self.names_an_erased_entity(text):
            return True
        terms = set(map(analysis.term, analysis.words(text)))
        for label, uid in self.named:
            node = self._graph.nodes[label][uid]
            value = self._entity(node["object"]).first_name if "object" in node else node.get("value", "")
            said = f"{orjson.loads(node.get('details', '{}')).get('quote', '')} {node.get('text', '')} {value}"
            own = {analysis.term(word) for word in analysis.words(said) if word not in analysis.STOP_WORDS}
            shared = own & terms
            if shared and (2 * len(shared) >= len(own) or any(not term.isalpha() for term in shared)):
                return True
        return False

    def sources_left(self) -> list[str]:
        """The events and memories behind the named items that stay, and still hold their text."""
        seen: dict[str, Row] = {}
        nodes = [self._graph.nodes[label][uid] for label, uid in self.named if label == "Claim"]
        while nodes := self._finder.load({each for node in nodes for each in _sources(node)} - seen.keys()):
            seen |= {node["id"]: node for node in nodes}
        left = (node for each, node in sorted(seen.items()) if self._key(each) not in self.keys)
        return [node["id"] for node in left if "text" in node and self.holds_its_text(node["text"])]


def _sources(node: Row) -> list[str]:
    return list(details_of(node).get("sources", ()))


def _value(claim: Claim) -> tuple[object, ...]:
    said = claim.object or claim.value if claim.about == "knowledge" else claim.text
    return (
        (claim.about, claim.subject, claim.details.get("topic"), said)
        if claim.about in ("knowledge", "memory") and said
        else (claim.id,)
    )
