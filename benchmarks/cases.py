"""A request for every operation. What a request needs first is made through the scene, untimed."""

import random
import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks import world
from benchmarks.doors import Door, Fields
from benchmarks.world import GAUGE, HUB

THEN = "2015-06"
_FIRST_KEPT = 300


class Scene:
    def __init__(self, door: Door, claims: int) -> None:
        self.door, self.claims, self._chance = door, claims, random.Random()

    def word(self) -> str:
        return "".join(self._chance.choices("bcdfghklmnprstvz", k=9)).capitalize()

    def person(self) -> str:
        return f"Person {self._chance.randrange(_FIRST_KEPT, world.people_among(self.claims))}"

    def someone_to_erase(self) -> str:
        """The last of those whom no other case asks about."""
        names = (f"Person {number}" for number in reversed(range(_FIRST_KEPT)))
        return next(name for name in names if self.door("find_entities", {"name": name})["items"])

    def question(self) -> str:
        return f"Where does {self.person()} live?"

    def move(self) -> Fields:
        return {"subject": self.person(), "predicate": "lives_in", "object": self.word()}

    def reading(self) -> Fields:
        return world.reading(self._chance.uniform(0, self.claims // world.BLOCK * world.READINGS_A_BLOCK))

    def fact(self) -> str:
        return str(self.door("get_timeline", {"subject": self.person(), "predicate": "lives_in"})["items"][0]["id"])

    def note(self) -> str:
        return f"{self.word()} told {self.person()} about the {self.word().lower()} project."

    def memory(self, **more: Any) -> str:
        return str(self.door("add_memories", {"memories": [{"text": self.note(), **more}]})["ids"][0])

    def claim(self) -> Fields:
        return dict(self.door("add_knowledge", {"claims": [self.move()]}))

    def held(self) -> Fields:
        return {"ids": [self.memory(topic=self.word(), source_class="web")], "reason": "checked"}

    def conflict(self) -> str:
        move = self.move() | {"valid_from": "2026"}
        return str(self.door("add_knowledge", {"claims": [move, move | {"object": self.word()}]})["conflicts"][0]["id"])

    def event(self) -> Fields:
        return dict(self.door("add_events", {"events": [{"text": self.note(), "session": self.word()}]}))

    def namesake(self) -> Fields:
        name = self.word()
        self.door("add_knowledge", {"claims": [self.move() | {"subject": name}]})
        return {"entity": name, "into": self.person()}

    def merged(self) -> Fields:
        pair = self.namesake()
        entity = self.door("find_entities", {"name": pair["entity"]})["items"][0]["id"]
        self.door("merge", pair)
        return {"entity": entity}

    def link(self) -> Fields:
        return {"source": self.memory(), "name": "causes", "target": self.memory()}

    def linked(self) -> Fields:
        self.door("link", link := self.link())
        return {"id": link["source"]}

    def run(self) -> Fields:
        return {"id": self.door("curate", {"ids": [self.memory()], "model": False})["id"]}

    def key(self) -> Fields:
        return {"id": self.door("create_key", {"role": "reader", "all_spaces": True})["id"]}

    def export(self) -> Fields:
        """Of another space, with 1,000 claims, to be restored into a third."""
        space = f"small-{secrets.token_hex(4)}"
        self.door("put_space", {"space": space})
        self.door("add_knowledge", {"space": space, "claims": next(world.batches(range(1)))})
        return {"space": f"copy-of-{space}", "ledger": self.door("export_ledger", {"space": space})["text"]}


class Case(NamedTuple):
    operation: str
    fields: Callable[[Scene], Fields] = lambda scene: {}
    # The same request as words for `kg`, with its fields in braces.
    command: str | None = None
    remark: str = ""

    @property
    def label(self) -> str:
        return f"`{self.operation}`" + f", {self.remark}" * bool(self.remark)


_ADD = "add {claims[0][subject]} {claims[0][predicate]} {claims[0][object]}"
CASES = [
    Case("find_knowledge", lambda s: {"subject": s.person(), "valid_at": THEN}, "asof {subject} --at {valid_at}"),
    Case("find_knowledge", lambda s: {"object": HUB, "valid_at": THEN}, remark="of a hub"),
    Case(
        "find_knowledge",
        lambda s: {"subject": GAUGE, "predicate": "status", "valid_at": s.reading()["valid_from"]},
        remark="in a long history",
    ),
    Case("get_timeline", lambda s: {"subject": s.person()}, "timeline {subject}"),
    Case("get_timeline", lambda s: {"subject": GAUGE, "predicate": "status"}, remark="a long one"),
    Case("get_history", lambda s: {"subject": s.person()}, "history {subject}"),
    Case(
        "get_diff", lambda s: {"subject": s.person(), "from_valid_at": THEN}, "diff {subject} --from-valid-at 2015-06"
    ),
    Case("get_diff", lambda s: {"from_valid_at": THEN}, remark="of the whole space"),
    Case("get_lineage", lambda s: {"id": s.fact()}, "lineage {id}"),
    Case("export_lineage", lambda s: {"id": s.fact()}, "report {id}"),
    Case("get_item", lambda s: {"id": s.fact()}, "show {id}"),
    Case("get_profile", lambda s: {"entity": s.person()}, "show {entity}"),
    Case("get_profile", lambda s: {"entity": HUB}, remark="of a hub"),
    Case("get_neighbourhood", lambda s: {"entity": s.person(), "depth": 2, "valid_at": THEN}, remark="2 hops"),
    Case("find_paths", lambda s: {"source": s.person(), "target": s.person()}),
    Case("find_entities", lambda s: {"name": s.person()}),
    Case("find_predicates"),
    Case("recall", lambda s: {"query": s.question(), "valid_at": THEN}, "recall {query} --at {valid_at}"),
    Case("recall_batch", lambda s: {"searches": [{"query": s.question()} for _ in range(5)]}, remark="of 5"),
    Case("build_context", lambda s: {"query": s.question()}, "context {query}"),
    Case("find_served"),
    Case("rebuild_pack", lambda s: {"id": s.door("build_context", {"query": s.question()})["served_id"]}),
    Case("add_knowledge", lambda s: {"claims": [s.move()]}, _ADD),
    Case("add_knowledge", lambda s: {"claims": [s.reading()]}, remark="back-dated in a long history"),
    Case("remember", lambda s: {"text": s.note()}),
    Case("add_memories", lambda s: {"memories": [{"text": s.note()}]}, "add {memories[0][text]}"),
    Case("add_events", lambda s: {"events": [{"text": s.note(), "session": "chat"}]}, "tell {events[0][text]}"),
    Case("add_entities", lambda s: {"entities": [{"name": s.word(), "kind": "company"}]}),
    Case("declare_predicate", lambda s: {"name": s.word().lower(), "cardinality": "one"}, "declare {name} one"),
    Case("link", Scene.link),
    Case("find_links", Scene.linked),
    Case("find_memories"),
    Case("find_events"),
    Case("retract", lambda s: {"ids": s.claim()["ids"]}, "retract {ids[0]}"),
    Case("end", lambda s: {"ids": s.claim()["ids"], "valid_to": "2100"}),
    Case("correct", lambda s: {"id": s.fact(), "object": s.word()}),
    Case("amend", lambda s: {"ids": [s.fact()], "tags": [s.word()]}),
    Case("merge", Scene.namesake),
    Case("unmerge", Scene.merged),
    Case("resolve", lambda s: {"ids": [s.conflict()], "keep": "newer"}, "resolve {ids[0]} --keep newer"),
    Case("find_conflicts", command="conflicts"),
    Case("approve", Scene.held, "approve {ids[0]} --reason {reason}"),
    Case("reject", Scene.held, "reject {ids[0]} --reason {reason}"),
    Case("find_held", command="held"),
    Case("undo", lambda s: {"change": s.claim()["change"]["seq"]}, "undo {change}"),
    Case("extract", lambda s: {"ids": s.event()["ids"], "wait": 60}, "extract {ids[0]}"),
    Case("retry_job", lambda s: {"id": s.event()["jobs"][0]}, "jobs --retry {id}"),
    Case("get_job", lambda s: {"id": s.event()["jobs"][0]}),
    Case("find_jobs", command="jobs"),
    Case("end_session", lambda s: {"session": s.word(), "summary": s.note(), "handoff": s.note()}),
    Case("start_session", lambda s: {"session": s.word()}),
    Case("find_sessions"),
    Case("put_identity", lambda s: {"persona": s.note()}),
    Case("get_identity"),
    Case("find_changes", lambda s: {"order": "newest"}, "journal"),
    Case("find_changes", lambda s: {"entity": s.person()}, remark="of an entity"),
    Case("get_change", lambda s: {"seq": 5}, remark="of 1,000 claims"),
    Case("get_import", lambda s: {"id": s.word()}),
    Case("export_journal", command="journal --csv"),
    Case("act", lambda s: {"action": "rewrite", "ids": [s.memory()], "texts": [s.note()]}),
    Case("curate", lambda s: {"ids": [s.memory()], "model": False}, "curate {ids[0]} --no-model"),
    Case("get_run", Scene.run, "runs {id}"),
    Case("cancel_run", Scene.run, "runs {id} --cancel"),
    Case("find_runs", command="runs"),
    Case("reinforce", lambda s: {"ids": [s.fact()]}, "reinforce {ids[0]}"),
    Case("find_attention"),
    Case("get_stats", command="stats"),
    Case("list_spaces", command="spaces list"),
    Case("put_space", lambda s: {"space": s.word()}, "spaces create {space}"),
    Case("get_space"),
    Case("create_key", lambda s: {"role": "reader", "all_spaces": True}, "keys create --role reader --all-spaces"),
    Case("rotate_key", Scene.key, "keys rotate {id}"),
    Case("revoke_key", Scene.key, "keys revoke {id}"),
    Case("list_keys", command="keys list"),
    Case("export_keys"),
    Case("restore", Scene.export, remark="of 1,000 claims"),
    Case("export_ledger"),
    Case("back_up"),
    Case("find_backups"),
    Case("verify", command="verify"),
    Case("repair", command="repair"),
    # Last, since the next search would build its index anew.
    Case(
        "erase", lambda s: {"entities": [s.someone_to_erase()], "dry_run": False}, "erase --entity {entities[0]} --yes"
    ),
    Case("find_receipts", command="receipts"),
]
