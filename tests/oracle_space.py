"""What a whole space should answer, worked out afresh from its ledger for each change. It shares no code with `kg`.

Entities are their names, and record time is the number of a change.
"""

from dataclasses import dataclass, field
from itertools import combinations
from math import inf
from typing import NamedTuple

from tests import oracle

# Where an entity's period has no start. It is before every instant that the tests ask about.
ALWAYS = -2
CARDINALITIES = {"lives_in": "one", "works_at": "one", "knows": "many", "employs": "many"}
SYNONYMS = {"resides_in": "lives_in"}
INVERSES = {"employs": "works_at"}


@dataclass(eq=False)
class Entry:
    """A claim or an event, as it was said."""

    about: str  # knowledge, memory, entity, merge, judgement or event
    mode: str = "observe"
    start: int | None = None
    end: int | None = None
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    value: object = None  # A literal, or a memory's text.
    topic: str | None = None
    sources: list = field(default_factory=list)
    target: "Entry | None" = None
    supersedes: "Entry | None" = None
    cause: str | None = None
    premises: tuple = ()
    id: str | None = None
    recorded: int | None = None
    retracted: int | None = None

    def __repr__(self):
        linked = {"sources": [each.id for each in self.sources], "target": self.target and self.target.id}
        shown = vars(self) | linked | {"supersedes": None, "premises": [each.id for each in self.premises]}
        return "(" + " ".join(f"{name}={value!r}" for name, value in shown.items() if value not in (None, [])) + ")"

    @property
    def asserts(self):
        return self.about in ("knowledge", "memory") and self.mode in ("observe", "correct")

    @property
    def occurred(self):
        """When the first event behind it occurred."""
        if self.about == "event":
            return self.start
        if self.cause:
            return None
        return min((each.occurred for each in self.sources if each.occurred is not None), default=None)


class Fact(NamedTuple):
    type: str
    subject: str | None  # A memory's topic.
    predicate: str | None
    value: tuple | None


class Version(NamedTuple):
    fact: Fact
    start: int
    end: int | None


@dataclass
class Grounds:
    slot: tuple
    support: frozenset
    closers: frozenset
    conflicts: set = field(default_factory=set)
    since: int = 0
    replaced: list = field(default_factory=list)


def literal(value):
    if value is None:
        return None
    return ("bool" if isinstance(value, bool) else "text" if isinstance(value, str) else "number"), value


def overlap(one, other):
    return oracle.contains(one, other.start) or oracle.contains(other, one.start)


class Beliefs:
    """All that follows from a ledger as it stands. `before` is how it stood one change earlier."""

    def __init__(self, ledger=(), declared=(), before=None):
        self.seq = before.seq + 1 if before else 0
        self.ledger, self.declared = list(ledger), dict(declared)
        self.live = [entry for entry in ledger if entry.retracted is None]
        self.names = sorted({name for entry in ledger for name in (entry.subject, entry.object) if name})
        self.parents = {entry.subject: entry.object for entry in self.live if entry.about == "merge"}
        self.periods = {name: self._periods(name) for name in self.names if name not in self.parents}
        self.versions, self.conflicts = {}, set()
        self._apply_rules()
        self._contest_overlaps()
        self._contest_successors()
        # Every version so far, by (version, since), with its grounds when it last stood.
        self.history = {}
        if before:
            self._follow(before)

    def root(self, name):
        return self.root(self.parents[name]) if name in self.parents else name

    def canonical(self, predicate):
        """The predicate that a name stands for, and whether it is turned round."""
        if predicate in self.declared:
            return predicate, False
        return (SYNONYMS | INVERSES).get(predicate, predicate), predicate in INVERSES

    def cardinality(self, predicate):
        return (CARDINALITIES | self.declared).get(predicate)

    def fact(self, entry):
        if entry.about == "memory":
            return Fact("memory", entry.topic, None, literal(entry.value))
        subject, target = self.root(entry.subject), self.root(entry.object)
        predicate, turned = self.canonical(entry.predicate)
        if turned and target:
            subject, target = target, subject
        elif turned:
            predicate = entry.predicate
        return Fact("knowledge", subject, predicate, ("entity", target) if target else literal(entry.value))

    def slot(self, entry):
        fact = self.fact(entry)
        if entry.about == "memory":
            return ("memory", entry.topic or entry.target or entry)
        return fact[:3] if self.cardinality(fact.predicate) == "one" else fact

    def _said(self, claims, member):
        """Those of the claims that count in the slot of one of them."""
        slot, about_every_value = self.slot(member), self.fact(member)._replace(value=None)
        return [
            oracle.Said(entry, entry.mode, self.fact(entry).value, entry.start, entry.end)
            for entry in claims
            if entry.about == member.about and (self.slot(entry) == slot or self.fact(entry) == about_every_value)
        ]

    def _apply_rules(self):
        claims = [entry for entry in self.live if entry.about in ("knowledge", "memory")]
        for slot, first in {self.slot(entry): entry for entry in claims if entry.asserts}.items():
            about_every_value = self.fact(first)._replace(value=None)
            said = self._said(claims, first)
            for stretch in oracle.stretches(said):
                version = Version(about_every_value._replace(value=stretch.value), stretch.start, stretch.end)
                self.versions[version] = Grounds(slot, stretch.support, oracle.closers(said, stretch))
            for conflict in oracle.conflicts(said):
                self._contest(*conflict)

    def _contest(self, kind, claims):
        self.conflicts.add((kind, claims))
        for grounds in self.versions.values():
            if grounds.support & claims:
                grounds.conflicts.add((kind, claims))

    def _contest_overlaps(self):
        for one, other in combinations(self.versions, 2):
            predicate = one.fact.predicate
            if predicate and not self.cardinality(predicate) and one.fact[:3] == other.fact[:3] and overlap(one, other):
                for conflicts in (self.conflicts, self.versions[one].conflicts, self.versions[other].conflicts):
                    conflicts.add(("undeclared_predicate", predicate))

    def _contest_successors(self):
        def successors(claim):
            return [each.sources[0] for each in self.live if each.target is claim and each.cause == "supersedes"]

        def heads(claim):
            closed = any(each.target is claim and each.about != "judgement" for each in self.live)
            stands = claim in self.live and not closed
            return {claim} if stands else {head for each in successors(claim) for head in heads(each)}

        for origin in self.ledger:
            by_change = {}
            for each in successors(origin):
                by_change[each.recorded] = by_change.get(each.recorded, frozenset()) | heads(each)
            if len(lines := set(filter(None, by_change.values()))) > 1:
                self._contest("rival_successors", frozenset().union(*lines))

    def _follow(self, before):
        gone = {old: grounds for old, grounds in before.versions.items() if old not in self.versions}
        for version, grounds in self.versions.items():
            if kept := before.versions.get(version):
                grounds.since, grounds.replaced = kept.since, kept.replaced
                continue
            grounds.since = self.seq
            superseded = {claim.supersedes for claim in grounds.support if claim.recorded == self.seq}
            grounds.replaced = [
                (old, was.since)
                for old, was in gone.items()
                if (overlap(old, version) and (was.slot == grounds.slot or was.support & grounds.support))
                or (was.support & superseded and old.fact.type == version.fact.type)
            ]
        self.history = before.history | {(each, grounds.since): grounds for each, grounds in self.versions.items()}

    def end_of(self, claim):
        """That of the last version it supports."""
        ends = (version.end for version, grounds in self.versions.items() if claim in grounds.support)
        return max((inf if end is None else end for end in ends), default=-inf)

    def premises_among(self, claim):
        """For a claim of the last change."""
        return tuple(each for each in claim.sources if each.asserts and self.end_of(each) > claim.start)

    def _let_stand(self, claim):
        return any(each.about == "judgement" and each.target is claim for each in self.live)

    def due(self, claim):
        """When the first of the premises that it follows ends; -inf if it has not started by then."""
        followed = [each for each in claim.premises if each in self.live and self.slot(each) != self.slot(claim)]
        due = inf if self._let_stand(claim) else min(map(self.end_of, followed), default=inf)
        return due if due > claim.start else -inf

    def _alike(self, claim):
        same = (self.slot(claim), self.fact(claim))
        return [each for each in self.live if each.asserts and (self.slot(each), self.fact(each)) == same]

    def _has_grounds(self, claim, t):
        cited = claim.sources if claim.cause == "replacement" else claim.premises
        repeated = [] if self._let_stand(claim) else [each for each in self._alike(claim) if each in cited]
        return t < self.due(claim) and all(self._has_grounds(each, t) for each in repeated)

    def derived_closers(self, claim):
        return [each for each in self.live if each.cause == "premise" and each.target is claim]

    def closer_called_for(self, claim):
        """The (mode, start, end) of the derived claim that a conclusion may have, if any."""
        due, fact, stated_end = self.due(claim), self.fact(claim), inf if claim.end is None else claim.end
        if claim not in self.live or due >= stated_end:
            return None
        said = self._said([each for each in self.live if each.cause != "premise" or self.fact(each) != fact], claim)
        start, end = (claim.start, stated_end) if due == -inf else (due, inf)
        spared = [
            each.start
            for t in range(start, min(end, max(start, *oracle.instants(said)) + 1))
            if oracle.value_at(said, t) == fact.value
            for each in oracle.covering(said, t)
            if each.value == fact.value and each.id is not claim and self._has_grounds(each.id, t)
        ]
        if due > -inf:
            return None if any(each < due for each in spared) else ("end", None, due)
        until = min(spared, default=claim.end)
        return ("void", claim.start, until) if until is None or until > claim.start else None

    def rests_on_itself(self, claim):
        """Whether it hangs on a circle of slots, each holding a premise of a conclusion in the next."""
        steps = {(self.slot(each), self.slot(premise)) for each in self.live for premise in each.premises}
        steps = {(near, far) for near, far in steps if near != far}
        slots = {self.slot(claim)}
        for _ in steps:
            slots = {far for near, far in steps if near in slots}
        return any(near in slots for near, _ in steps)

    def _periods(self, root):
        said = [
            oracle.Said(entry, entry.mode, "exists", ALWAYS if entry.start is None else entry.start, entry.end)
            for entry in self.live
            if entry.about == "entity" and self.root(entry.subject) == root and (entry.start, entry.end) != (None, None)
        ]
        if not any(claim.mode in ("observe", "correct") for claim in said):
            said.insert(0, oracle.Said(None, "observe", "exists", ALWAYS, None))
        return oracle.stretches(said)

    def exists(self, name, t):
        return any(oracle.contains(period, t) for period in self.periods[self.root(name)])

    def at(self, t):
        return [version for version in self.versions if oracle.contains(version, t)]

    def matches(self, fact, subject=None, predicate=None, object=None):
        """Whether a filter on knowledge, given now, finds a fact. The fact may be from before a merge."""
        target = self.root(fact.value[1]) if fact.value[0] == "entity" else None
        canonical, turned = self.canonical(predicate)

        def fits(subject, predicate, object):
            asked = self.root(subject), predicate, self.root(object)
            held = self.root(fact.subject), fact.predicate, target
            return all(one in (None, other) for one, other in zip(asked, held, strict=True))

        if fact.type != "knowledge":
            return False
        if turned:
            return fits(object, canonical, subject) or fits(subject, predicate, object)
        return fits(subject, canonical, object)

    def hops(self, t, direction, predicate):
        """Each (near, version, far) that a walk may take."""
        predicate, turned = self.canonical(predicate)
        found = set()
        for version in self.at(t):
            _, subject, name, (kind, target) = version.fact
            if kind == "entity" and predicate in (None, name) and self.exists(subject, t) and self.exists(target, t):
                if turned:
                    subject, target = target, subject
                if direction != "in":
                    found.add((subject, version, target))
                if direction != "out":
                    found.add((target, version, subject))
        return found

    def neighbourhood(self, t, entity, depth, direction, predicate):
        """How far away each entity is, and on which hop each edge is first met."""
        distances, edges, hops = {self.root(entity): 0}, {}, self.hops(t, direction, predicate)
        for level in range(1, depth + 1):
            for near, version, far in hops:
                if distances.get(near) == level - 1:
                    edges.setdefault(version, level)
                    distances.setdefault(far, level)
        return distances, edges

    def paths(self, t, source, target, depth, direction, predicate):
        """All the shortest, each as its entities and its versions."""
        hops = self.hops(t, direction, predicate)
        walks = [((self.root(source),), ())] if self.exists(source, t) else []
        for _ in range(depth + 1):
            if arrived := [walk for walk in walks if walk[0][-1] == self.root(target)]:
                return arrived
            walks = [
                ((*names, far), (*versions, version))
                for names, versions in walks
                for near, version, far in hops
                if near == names[-1] and far not in names
            ]
        return []

    def lineage(self, root, direction):
        """The nodes and edges that are reached from an entry or a (version, since)."""
        edges = {(entry, "DERIVED_FROM", source) for entry in self.ledger for source in entry.sources}
        edges |= {(entry, "CONCERNS", entry.target) for entry in self.ledger if entry.target}
        for key, grounds in self.history.items():
            edges |= {(key, "SUPPORTED_BY", claim) for claim in grounds.support}
            edges |= {(key, "CLOSED_BY", claim) for claim in grounds.closers}
            edges |= {(key, "SUPERSEDES", old) for old in grounds.replaced}
        # A claim and its versions stand for each other.
        if direction == "sources":
            standing = {(version, grounds.since) for version, grounds in self.versions.items()}
            steps = {(edge[0], edge, edge[2]) for edge in edges}
            steps |= {
                (root, edge, edge[0]) for edge in edges if edge[1:] == ("SUPPORTED_BY", root) and edge[0] in standing
            }
        else:
            steps = {(edge[2], edge, edge[0]) for edge in edges if edge[1] != "SUPERSEDES" or edge[2] == root}
            steps |= {(root, edge, edge[2]) for edge in edges if edge[:2] == (root, "SUPPORTED_BY")}
        nodes = {root}
        while more := {far for near, _, far in steps if near in nodes} - nodes:
            nodes |= more
        return nodes, {edge for near, edge, _ in steps if near in nodes}


def differences(earlier, first_t, later, last_t):
    """Each (cause, change, version): first the record moves, and then the world."""
    found = []
    for cause, old, new in (
        ("record", earlier.at(first_t), later.at(first_t)),
        ("world", later.at(first_t), later.at(last_t)),
    ):
        found += [(cause, "added", each) for each in new if each.fact not in [other.fact for other in old]]
        found += [(cause, "removed", each) for each in old if each.fact not in [other.fact for other in new]]
    return found
