"""Makes each write to a real space and to the oracle's ledger, and checks the space's answers against the oracle."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from math import inf

from hypothesis import currently_in_test_context, note

from tests import oracle
from tests.oracle_space import ALWAYS, Beliefs, Entry, Fact, Version, differences, literal
from tests.support import Space

FIRST_YEAR = 1900


def year(t):
    return None if t is None else str(FIRST_YEAR + t)


def instant(text):
    return None if text is None else datetime.fromisoformat(text).year - FIRST_YEAR


def version_in(item):
    if item["type"] == "memory":
        fact = Fact("memory", item["topic"], None, literal(item["text"]))
    else:
        value = ("entity", item["object"]) if item["object"] else literal(item["value"])
        fact = Fact("knowledge", item["subject"], item["predicate"], value)
    return Version(fact, instant(item["valid_from"]), instant(item["valid_to"]))


def assert_same(found, expected):
    """Equal as multisets."""
    found, expected = Counter(found), Counter(expected)
    assert found == expected, f"unexpected: {list(found - expected)}\nmissing: {list(expected - found)}"


class Twin:
    def __init__(self, engine):
        self.space = Space(engine)
        self.ledger, self.declared = [], {}
        # By the number of the change. Creating the space is not one.
        self.beliefs, self.record_times = [Beliefs()], [f"{year(0)}-01-01T00:00:00Z"]
        # The ids that the engine gave to each (version, since).
        self.version_ids = {}
        self.replies = []

    @property
    def now(self):
        return self.beliefs[-1]

    def id_of(self, item):
        return item.id if isinstance(item, Entry) else self.version_ids[item]

    def claims_of(self, item):
        """A version stands for the claims that support it."""
        return [item] if isinstance(item, Entry) else sorted(self.now.history[item].support, key=self.ledger.index)

    def _asserting(self, item):
        """A claim also stands for the copies that put it in the place of what it superseded."""
        copies = [each for each in self.now.live if each.cause == "replacement" and each.sources == [item]]
        return self.claims_of(item) + copies

    def _earliest(self, item):
        return min(self._asserting(item), key=lambda claim: claim.start)

    def _stopping(self, item, t, **why):
        claims, first, never = self._asserting(item), self._earliest(item), 10**6
        ends = [each.end for each, grounds in self.now.versions.items() if grounds.support & set(claims)]
        last_end = max(ends) if ends and None not in ends else never
        same = (self.now.slot(first), self.now.fact(first))
        others = [each for each in self.now.live if each.asserts and (self.now.slot(each), self.now.fact(each)) == same]
        returns = min((each.start for each in others if each not in claims and each.start >= last_end), default=never)
        start, until = (
            max(t, first.start),
            min(returns, max(never if each.end is None else each.end for each in claims)),
        )
        closers = []
        if t > first.start:
            closers.append(
                restated(first, mode="end", start=None, end=last_end if returns < t else t, target=first, **why)
            )
        if start < until and any(each.start >= t for each in claims):
            closers.append(
                restated(first, mode="void", start=start, end=None if until == never else until, target=first, **why)
            )
        return closers

    def say(self, *entries):
        """Sources and what is superseded may be given as versions. Only a lone entry may supersede."""
        about = entries[0].about
        operation, field = {
            "knowledge": ("add_knowledge", "claims"),
            "memory": ("add_memories", "memories"),
            "entity": ("add_entities", "entities"),
            "event": ("add_events", "events"),
        }[about]
        fields = {"interpret": False} if about in ("memory", "event") else {}
        reply = getattr(self.space, operation)(**fields, **{field: [self._request(entry) for entry in entries]})
        derived = []
        for entry, entry_id in zip(entries, reply["ids"], strict=True):
            entry.id = entry_id
            entry.sources = list(dict.fromkeys(claim for each in entry.sources for claim in self.claims_of(each)))
            if entry.start is None and entry.asserts:
                entry.start = entry.occurred
            if entry.supersedes:
                derived = self._closing(entry.supersedes, entry)
                entry.supersedes = self._earliest(entry.supersedes)
                made = [node for node in self._claims_from(entry) if node["cause"] != "premise"]
                for claim, node in zip(derived, made, strict=True):
                    claim.id = node["id"]
        self._record(reply, *entries, *derived)

    def _claims_from(self, entry):
        """The claims that concern an entry, or have it as a source."""
        nodes = self.space.get_lineage(id=entry.id, direction="derived", depth=1)["nodes"][1:]
        return [node for node in nodes if node["type"] == "claim"]

    def _request(self, entry):
        if entry.about == "event":
            return {"text": "Something was said.", "occurred_at": year(entry.start)}
        fields = {"mode": entry.mode, "valid_from": year(entry.start), "valid_to": year(entry.end)}
        fields["sources"] = [self.id_of(each) for each in entry.sources]
        if entry.about == "entity":
            return fields | {"name": entry.subject}
        fields["supersedes"] = entry.supersedes and self.id_of(entry.supersedes)
        if entry.about == "memory":
            return fields | {"text": entry.value, "topic": entry.topic}
        return fields | {name: getattr(entry, name) for name in ("subject", "predicate", "object", "value")}

    def _closing(self, item, new):
        """The claims that `supersedes` appends."""
        old = self._earliest(item)
        same_slot = self.now.slot(old) == self.now.slot(new)
        if same_slot and self.now.fact(old) == self.now.fact(new):
            return []
        claims = self._stopping(item, new.start, sources=[new], cause="supersedes")
        if same_slot and new.start < old.start:
            versions = [(each, grounds.since) for each, grounds in self.now.versions.items() if old in grounds.support]
            for version, _ in sorted(versions, key=self.id_of):
                end = min((each for each in (version.end, new.end) if each is not None), default=None)
                if end is None or version.start < end:
                    claims.append(
                        restated(new, mode="correct", start=version.start, end=end, sources=[new], cause="replacement")
                    )
        return claims

    def end(self, item, t):
        closers = self._stopping(item, t)
        reply = self.space.end(ids=[self.id_of(item)], valid_to=year(t))
        nodes = self._claims_from(closers[0].target)
        made = [node["id"] for node in nodes if node["change"] == reply["change"]["seq"] and node["cause"] != "premise"]
        for closer, closer_id in zip(closers, made, strict=True):
            closer.id = closer_id
        self._record(reply, *closers)

    def correct(self, key, object=None, value=None):
        (fact, start, end), wrong = key[0], self._earliest(key)
        said = {"text": value} if fact.type == "memory" else {"object": object, "value": value}
        reply = self.space.correct(id=self.id_of(key), **said)
        right_id, void_id = reply["ids"]
        void = restated(wrong, mode="void", start=start, end=end, target=wrong, id=void_id)
        right = restated(void, mode="correct", object=object, value=value, supersedes=wrong, id=right_id)
        if wrong.object and self.now.canonical(wrong.predicate)[1]:
            right.subject = wrong.object
        right.predicate = fact.predicate
        void.sources, void.cause = [right], "correction"
        self._record(reply, void, right)

    def declare(self, predicate, cardinality):
        self.declared[predicate] = cardinality
        self._record(self.space.declare_predicate(name=predicate, cardinality=cardinality))

    def merge(self, entity, into):
        reply = self.space.merge(entity=entity, into=into)
        self._record(reply, Entry("merge", subject=self.now.root(entity), object=into, id=reply["ids"][0]))

    def unmerge(self, entity):
        self._withdraw([each for each in self.now.live if each.about == "merge" and each.subject == entity])
        self._record(self.space.unmerge(entity=entity))

    def retract(self, *items):
        claims = [claim for item in items for claim in self.claims_of(item)]
        standing = {claim.target for claim in claims if claim.cause == "premise" and claim in self.now.live}
        self._withdraw(claims)
        reply = self.space.retract(ids=[self.id_of(item) for item in items])
        judgements = []
        for claim in standing:
            [made] = [
                node["id"]
                for node in self._claims_from(claim)
                if node["about"] == "judgement" and node["change"] == reply["change"]["seq"]
            ]
            judgements.append(Entry("judgement", target=claim, id=made))
        self._record(reply, *sorted(judgements, key=self.id_of))

    def _withdraw(self, entries):
        # A correction's void is recorded before its source, so each takes a pass of its own.
        seq = len(self.beliefs)
        for entry in self.now.live * len(self.now.live):
            gone = [source.retracted for source in entry.sources]
            if entry in entries or (seq in gone and all(gone)):
                entry.retracted = seq

    def _adopt_derived_closers(self, seq):
        """The rule has no one order of steps, so the engine's are taken over, and `check_conclusions` judges them."""
        known, made = {entry.id: entry for entry in self.ledger}, []
        for claim in self.ledger:
            if not claim.premises or claim.retracted not in (None, seq):
                continue
            for node in self._claims_from(claim):
                if (node["cause"], node["target"]) != ("premise", claim.id):
                    continue
                if node["change"] == seq:
                    when = {
                        "mode": node["mode"],
                        "start": instant(node["valid_from"]),
                        "end": instant(node["valid_to"]),
                    }
                    why = {"cause": "premise", "target": claim, "sources": [known[each] for each in node["sources"]]}
                    made.append(restated(claim, id=node["id"], recorded=seq, **when, **why))
                elif node["retracted_in"] == seq:
                    known[node["id"]].retracted = seq
        self.ledger += sorted(made, key=self.id_of)

    def _record(self, reply, *entries):
        before, seq = self.now, len(self.beliefs)
        for entry in entries:
            entry.recorded = seq
        self.ledger += entries
        if citing := [entry for entry in entries if entry.asserts and entry.sources and not entry.cause]:
            applied = Beliefs(self.ledger, self.declared)
            for entry in citing:
                entry.premises = applied.premises_among(entry)
        self._adopt_derived_closers(seq)
        made = [each for each in self.ledger if each.recorded == seq]
        tell = note if currently_in_test_context() else print
        tell(f"Change {seq}: {made}, retracted {[each.id for each in self.ledger if each.retracted == seq]}")
        self.beliefs.append(Beliefs(self.ledger, self.declared, before))
        self.record_times.append(reply["change"]["recorded_at"])
        assert reply["change"]["seq"] == seq
        assert_same(map(version_in, reply["opened"]), exceeding(self.now, before))
        assert {version_in(item).fact for item in reply["closed"]} == {
            each.fact for each in exceeding(before, self.now)
        }
        self.check_timeline(seq)
        self.check_conclusions()

    def check_conclusions(self):
        """None outlives its premises without other grounds, and each derived claim is the one that the rule gives."""
        now = self.now
        for claim in (each for each in self.ledger if each.premises):
            closers, expected = now.derived_closers(claim), now.closer_called_for(claim)
            problem = f"{claim.id} has {closers}, where the rule gives {expected}"
            found = [(each.mode, each.start, each.end) for each in closers]
            # A void that stopped short for another claim need not grow when that goes, if it already leaves nothing.
            shorter = [[("void", claim.start, each.start)] for each in self.ledger if each.asserts]
            suffices = expected and expected[0] == "void" and found in shorter and now.end_of(claim) == -inf
            if found == [expected] or (suffices and found[0][2] < (expected[2] or inf)):
                [premise] = closers[0].sources
                assert premise in claim.premises and premise in now.live, problem
                assert now.end_of(premise) <= max(now.due(claim), claim.start) or now.rests_on_itself(claim), problem
                continue
            assert expected is None or now.end_of(claim) <= now.due(claim), problem
            assert not closers or (len(closers) == 1 and claim in now.live and now.rests_on_itself(claim)), problem

    def ask(self, operation, seq, t=None, **fields):
        """Every page of an answer. Those about the present are kept, to be asked for again."""
        is_now = seq == self.now.seq
        fields |= {"valid_at": year(t), "known_at": None if is_now else self.record_times[seq]}
        pages = []
        while not pages or pages[-1].get("next"):
            asked = fields | ({"cursor": pages[-1]["next"]} if pages else {})
            pages.append(getattr(self.space, operation)(**asked))
            if is_now:
                self.replies.append((seq, operation, asked, pages[-1]))
        return pages

    def items(self, operation, seq, t=None, **fields):
        return [item for page in self.ask(operation, seq, t, **fields) for item in page["items"]]

    def check_that_the_past_is_unchanged(self):
        for seq, operation, fields, reply in self.replies:
            if seq < self.now.seq:
                times = {name: reply[name] for name in ("valid_at", "known_at")}
                assert getattr(self.space, operation)(**fields | times) == reply

    def _facts(self, operation, seq, t=None, **fields):
        return [item for each in ("knowledge", "memory") for item in self.items(operation, seq, t, type=each, **fields)]

    def check_timeline(self, seq):
        """With the open conflicts, and which versions they contest."""
        beliefs, entries = self.beliefs[seq], {entry.id: entry for entry in self.ledger}
        conflicts = {
            item["id"]: (item["kind"], frozenset(entries[each] for each in item["claims"]) or item["predicate"])
            for item in self.items("find_conflicts", seq)
        }
        items = self._facts("get_timeline", seq)
        assert_same(map(version_in, items), list(beliefs.versions))
        assert set(conflicts.values()) == beliefs.conflicts
        # One set of successors can be in conflict over several claims.
        assert all(count == 1 or key[0] == "rival_successors" for key, count in Counter(conflicts.values()).items())
        for item in items:
            grounds = beliefs.versions[version_in(item)]
            assert {conflicts[each] for each in item["conflicts"]} == grounds.conflicts, item
            assert item["contested"] == bool(grounds.conflicts)
            assert (item["recorded_from"], item["recorded_to"]) == (self.record_times[grounds.since], None)
            assert self.version_ids.setdefault((version_in(item), grounds.since), item["id"]) == item["id"]

    def check_links(self):
        """The edges of all that the last change may have touched, which is cheaper than each one's whole lineage."""
        before = self.beliefs[-2].versions
        for version, grounds in self.now.versions.items():
            if grounds != before.get(version) or self.now.seq % 16 == 0:
                version_id = self.id_of((version, grounds.since))
                edges = self.space.get_lineage(id=version_id, depth=1)["edges"]
                assert_same(
                    ((edge["type"], edge["to"]) for edge in edges if edge["from"] == version_id),
                    [("SUPPORTED_BY", claim.id) for claim in grounds.support]
                    + [("CLOSED_BY", claim.id) for claim in grounds.closers]
                    + [("SUPERSEDES", self.id_of(old)) for old in grounds.replaced],
                )

    def check_history(self, seq, limit=100):
        def replaced_at(version, since):
            gone = (later for later in range(since, seq + 1) if version not in self.beliefs[later].versions)
            return next((self.record_times[later] for later in gone), None)

        assert_same(
            ((item["id"], item["recorded_to"]) for item in self._facts("get_history", seq, limit=limit)),
            ((self.id_of(key), replaced_at(*key)) for key in self.beliefs[seq].history),
        )

    def check_knowledge(self, seq, t, limit=100, **filters):
        beliefs = self.beliefs[seq]
        assert_same(
            map(version_in, self.items("find_knowledge", seq, t, limit=limit, **filters)),
            (version for version in beliefs.at(t) if beliefs.matches(version.fact, **filters)),
        )

    def check_memories(self, seq, t, limit=100, topic=None):
        assert_same(
            map(version_in, self.items("find_memories", seq, t, limit=limit, topic=topic)),
            (each for each in self.beliefs[seq].at(t) if each.fact.type == "memory" and topic in (None, each.fact[1])),
        )

    def check_entities(self, seq, t):
        beliefs = self.beliefs[seq]
        assert_same(
            (
                (
                    item["name"],
                    tuple((instant(each["valid_from"]), instant(each["valid_to"])) for each in item["periods"]),
                )
                for item in self.items("find_entities", seq, t)
            ),
            (
                (name, tuple((None if each.start == ALWAYS else each.start, each.end) for each in periods))
                for name, periods in beliefs.periods.items()
                if beliefs.exists(name, t)
            ),
        )

    def check_neighbourhood(self, seq, t, limit, **walk):
        distances, edges = self.beliefs[seq].neighbourhood(t, **walk)
        pages = self.ask("get_neighbourhood", seq, t, limit=limit, **walk)
        found = [version_in(item) for page in pages for item in page["items"]]
        assert_same(found, list(edges))
        assert [edges[each] for each in found] == sorted(edges.values())
        shown = {(each["name"], page["distances"][each["id"]]) for page in pages for each in page["entities"]}
        assert shown == set(distances.items())

    def check_paths(self, seq, t, limit, **walk):
        paths = self.items("find_paths", seq, t, limit=limit, **walk)
        assert_same(
            ((tuple(path["entities"]), tuple(map(version_in, path["facts"]))) for path in paths),
            self.beliefs[seq].paths(t, **walk),
        )

    def check_diff(self, from_seq, from_t, seq, t, limit, **filters):
        since = {"from_known_at": self.record_times[from_seq], "from_valid_at": year(from_t)}
        items = self.items("get_diff", seq, t, limit=limit, **since, **filters)
        assert_same(
            ((item["cause"], item["change"], version_in(item["item"])) for item in items),
            (
                each
                for each in differences(self.beliefs[from_seq], from_t, self.beliefs[seq], t)
                if not filters or self.beliefs[seq].matches(each[2].fact, **filters)
            ),
        )

    def check_lineage(self, seq, root, direction, limit=1000):
        nodes, edges = self.beliefs[seq].lineage(root, direction)
        pages = self.ask("get_lineage", seq, id=self.id_of(root), direction=direction, depth=100, limit=limit)
        # The oracle knows entities only by name, so they are left out.
        entities = {node["id"] for page in pages for node in page["nodes"] if node["type"] == "entity"}
        assert_same(
            (
                (each["from"], each["type"], each["to"])
                for page in pages
                for each in page["edges"]
                if each["from"] not in entities
            ),
            ((self.id_of(source), kind, self.id_of(target)) for source, kind, target in edges),
        )
        found = {node["id"]: node for page in pages for node in page["nodes"] if node["id"] not in entities}
        assert_same(list(found), map(self.id_of, nodes))
        for entry in (node for node in nodes if isinstance(node, Entry)):
            assert found[entry.id]["retracted_in"] == (None if entry in self.beliefs[seq].live else entry.retracted)


def restated(claim, **changes):
    """A new claim with the slot and value of another."""
    return replace(claim, **{"sources": [], "target": None, "supersedes": None, "premises": ()} | changes)


def exceeding(beliefs, other):
    """The versions that hold at some time when their fact does not in the other beliefs."""
    return [
        version
        for version in beliefs.versions
        if not any(
            each.fact == version.fact
            and oracle.contains(each, version.start)
            and (each.end is None or (version.end is not None and version.end <= each.end))
            for each in other.versions
        )
    ]
