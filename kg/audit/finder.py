"""Reads as little of a stored space as a question needs, and keeps what it has read."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

import orjson

from kg import ids, slots
from kg.audit import ties
from kg.audit.differences import by_label, run_rows
from kg.audit.graph import LEDGER, Graph, Key, id_in, label_of, pages
from kg.audit.integrity import matches_its_digest, matches_its_hash
from kg.errors import Clash
from kg.records import to_json
from kg.stores.base import Row, Run

# With more words, the store is slower to look for each than to give every text.
_MOST_WORDS = 32


def damaged() -> Clash:
    message = "what this erasure touches has been tampered with; repair or restore the space first, or erase all of it"
    return Clash(message, code="ledger_damaged")


class Finder:
    """It refuses a ledger node or a change that is not as it was recorded."""

    def __init__(self, run: Run, space: str) -> None:
        self.run, self.space, self.graph = run, space, Graph(space)
        # For each id, the claims and events read so far that name it in any way.
        self._naming: defaultdict[str, list[Row]] = defaultdict(list)
        self._explored: set[str] = set()
        self._topics: dict[str, list[Row]] = {}
        self._restating: dict[str, defaultdict[str, list[str]]] = {}

    def fetch(self, label: str, uids: Iterable[str]) -> list[Row]:
        """Those that are there."""
        wanted, nodes = sorted(set(uids)), self.graph.nodes[label]
        for row in run_rows(self.run, f"audit/by_uid:{label}", [uid for uid in wanted if uid not in nodes]):
            self._take(label, row)
        return [nodes[uid] for uid in wanted if uid in nodes]

    def _take(self, label: str, row: Row) -> None:
        node = row["node"]
        if label in LEDGER and not (matches_its_digest(label, node) and id_in(node["uid"]) == node["id"]):
            raise damaged()
        if label == "Change" and not matches_its_hash(node):
            raise damaged()
        self.graph.add(label, row)
        if label in ("Claim", "Event"):
            for each in {*ties.references(node), *(ties.tied_ids(node) if label == "Claim" else ())}:
                self._naming[each].append(node)

    def load(self, item_ids: Iterable[str]) -> list[Row]:
        grouped = by_label(map(self.graph.key, item_ids))
        return [node for label, uids in grouped.items() for node in self.fetch(label, uids)]

    def need(self, item_ids: Iterable[str]) -> list[Row]:
        wanted = set(item_ids)
        if len(found := self.load(wanted)) < len(wanted):
            raise damaged()
        return found

    def found(self, label: str, rows: Iterable[Row]) -> list[Row]:
        return self.fetch(label, (row["uid"] for row in rows))

    def sweep(self, query: str, **parameters: Any) -> Iterator[Row]:
        """For what no index serves. Nothing is kept."""
        return pages(self.run, self.space, query, **parameters)

    @cached_property
    def meanings(self) -> ties.Meanings:
        for row in self.sweep("audit/nodes:Predicate"):
            self._take("Predicate", row)
        return ties.Meanings(self.graph.nodes["Predicate"].values())

    def pointing(self, label: str, edge_types: str, targets: Iterable[Key]) -> list[Row]:
        queries = ((f"audit/pointing:{far}:{edge_types}:{label}", uids) for far, uids in by_label(targets).items())
        return self.found(label, [row for query, uids in queries for row in run_rows(self.run, query, uids)])

    def filed(self, label: str, key: str, prefix: str) -> list[Row]:
        """Only the `uid` of each."""
        return self.run(f"audit/filed:{label}:{key}", **slots.under(prefix))

    def versions_beside(self, label: str, fact: str) -> list[Row]:
        return self.found(label, self.filed(label, "key", fact.rpartition("/")[0]))

    def naming(self, end: str, rows: list[Row]) -> list[Row]:
        """See `cypher/audit/claims_naming.cypher`."""
        rows = [dict.fromkeys(("about", "predicates", "said")) | row for row in rows]
        return self.found("Claim", run_rows(self.run, f"audit/claims_naming:{end}", rows, space=self.space))

    def some_naming(self, entity_id: str, limit: int) -> Iterator[Row]:
        yield from self.found("Claim", self.run("audit/some_naming", id=entity_id, space=self.space, limit=limit))
        yield from self.found("Event", self.run("audit/some_mentioning", uid=self.graph.uid(entity_id), limit=limit))

    def is_used_beyond(self, predicate: str, count: int) -> bool:
        bounds = self._claims_since(node["id"] for node in self.meanings.declarations[predicate])
        return len(self.run("audit/some_using", predicate=predicate, limit=count + 1, **bounds)) > count

    def _claims_since(self, item_ids: Iterable[str]) -> dict[str, str]:
        """The bounds of the claims that are late enough to name one of these."""
        first = ids.after_change(ids.CLAIM, min(map(ids.change_of, item_ids)) - 1)
        return slots.all_uids(self.space) | {"after": self.graph.uid(first)}

    @cached_property
    def _unfiled(self) -> defaultdict[str, list[Row]]:
        found = defaultdict(list)
        for row in self.sweep("audit/unfiled_with_topic", word='"topic"'):
            if (topic := orjson.loads(row["text"]).get("topic")) is not None:
                found[slots.of_topic(self.space, topic)].append({"uid": row["uid"]})
        return found

    def of_topics(self, topics: Iterable[str]) -> list[Row]:
        """Their claims, live or not."""
        keys = {slots.of_topic(self.space, topic) for topic in topics}
        for key in keys - self._topics.keys():
            self._topics[key] = self.found("Claim", self.filed("Claim", "page", key) + self._unfiled[key])
        return [node for key in keys for node in self._topics[key]]

    def _restate(self, label: str, item_ids: list[str]) -> None:
        if item_ids and label not in self._restating:
            self._restating[label] = defaultdict(list)
            for row in self.sweep(f"audit/holding:{label}:details", words=[f'"{each}"' for each in ties.REPETITION]):
                for first in ties.originals(orjson.loads(row["text"])):
                    self._restating[label][first].append(row["uid"])
        self.fetch(label, (uid for each in item_ids for uid in self._restating[label].get(each, ())))

    def explore(self, item_ids: Iterable[str]) -> None:
        """Read all that refers to these. A premise that is no source is read with the claim that it was copied from."""
        nodes = self.load(set(item_ids) - self._explored)
        self._explored.update(node["id"] for node in nodes)
        claims, events, entities = (
            [node for node in nodes if label_of(node["id"]) == label] for label in ("Claim", "Event", "Entity")
        )
        self.pointing("Claim", "DERIVED_FROM|CONCERNS", (self.graph.key(node["id"]) for node in (*claims, *events)))
        # A memory may rest on what was read from it.
        sources = (each for node in claims for each in ties.details_of(node).get("sources", ()))
        self.load(each for each in sources if label_of(each) == "Claim")
        self._restate("Claim", [node["id"] for node in claims if node["about"] == "memory" or "decided_at" in node])
        # An event is copied only by the undo of its retraction.
        self._restate("Event", [node["id"] for node in events if "retracted_in" in node])
        if entities:
            self._explore_entities({node["id"] for node in entities})

    def _explore_entities(self, entity_ids: set[str]) -> None:
        for end in ("subject", "object"):
            self.naming(end, [{"id": each} for each in entity_ids])
        self.pointing("Event", "MENTIONS", map(self.graph.key, entity_ids))
        # A memory that never had a version has no edge to what it mentions.
        words = sorted(entity_ids) if len(entity_ids) <= _MOST_WORDS else ['"mentions"']
        rows = self.sweep("audit/holding:Claim:details", words=words, **self._claims_since(entity_ids))
        self.found(
            "Claim", (row for row in rows if not entity_ids.isdisjoint(ties.references({"details": row["text"]})))
        )

    def read_naming(self, item_id: str) -> list[Row]:
        """The claims and events read so far that refer or are tied to it."""
        return self._naming.get(item_id, [])

    def referring_to(self, item_id: str) -> list[Row]:
        return [node for node in self.read_naming(item_id) if item_id in ties.references(node)]

    def with_dependents(self, keys: set[Key]) -> set[Key]:
        found, frontier = set(keys), keys
        while frontier:
            self.explore(item_ids := [id_in(uid) for _, uid in frontier])
            frontier = {self.graph.key(node["id"]) for each in item_ids for node in self.referring_to(each)} - found
            found |= frontier
        return found

    def changes_where(self, name: str, test: Callable[[str], bool], words: list[str] | None = None) -> set[str]:
        return {row["uid"] for row in self.sweep(f"audit/holding:Change:{name}", words=words) if test(row["text"])}

    def changes_listing(self, item_ids: Collection[str]) -> set[str]:
        """A change may list an item that it did nothing to, as when an event is sent again."""
        wanted = set(item_ids)

        def lists_one(outcome: str) -> bool:
            return any(not wanted.isdisjoint(each) for each in orjson.loads(outcome).values() if isinstance(each, list))

        return self.changes_where(
            "outcome", lists_one, list(map(to_json, wanted)) if len(wanted) <= _MOST_WORDS else None
        )
