"""Random histories in which claims are bound up with one another in every way. There is no oracle for them."""

from contextlib import suppress

from kg.errors import KgError
from tests.generators import EVERY_MODE
from tests.support import Space

NAMES = ["Anika", "Bodil", "Cyrus", "Dagny", "Dr Anika", "Anika Chen"]
# Of cardinality one, many and undeclared; a synonym; an inverse; and opposites.
PREDICATES = ["lives_in", "knows", "guards", "guards", "resides_in", "works_at", "employs", "likes", "dislikes"]
SAYINGS = ["{} lives in Oslo.", "{} moved to Lima.", "{} likes tea.", "{} does not like tea.", "Ask {} about it."]
ACTIONS = {"merge": (2, 0), "rewrite": (1, 1), "split": (1, 2), "distil": (2, 1), "insight": (2, 1), "conflict": (2, 0)}


class Tangle:
    def __init__(self, engine, random):
        self.space, self.random, self.seq = Space(engine), random, 0
        self.predicates = random.sample(PREDICATES, 4)
        # The ids of claims and events, and for some a word that is nowhere else.
        self.said, self.secrets = [], {}

    def grow(self, steps):
        kinds = [self.say] * 5 + [self.remember] * 4 + [self.tell, self.describe, self.curate, self.undo] * 2
        kinds += [self.merge, self.unmerge, self.declare, self.retract, self.retract, self.close, self.correct]
        kinds += [self.amend, self.review, self.resolve, self.mention]
        while steps:
            # What the service refuses is drawn again.
            with suppress(KgError, IndexError):
                self.seq = self.random.choice(kinds)()["change"]["seq"]
                steps -= 1

    def name(self):
        return self.random.choice(NAMES)

    def sometimes(self, chance, **fields):
        return fields if self.random.random() < chance else {}

    def standing(self, kind=None):
        items = self.space.get_timeline(type=kind or self.random.choice(["knowledge", "memory"]))["items"]
        return self.random.choice(sorted(items, key=lambda item: (item["text"], item["valid_from"])))["id"]

    def dated(self):
        mode, start = self.random.choice(EVERY_MODE + ("observe",) * 5), self.random.randint(2000, 2005)
        fields = {"mode": mode, "valid_to" if mode == "end" else "valid_from": str(start)}
        fields |= self.sometimes(0.2, valid_to=str(start + 2))
        return fields | self.sometimes(0.2 * bool(self.said), sources=self.random.choices(self.said or [""], k=1))

    def record(self, operation, field, make, **fields):
        secrets = [f"secret{self.random.randrange(10**9):09}" for _ in range(self.random.randint(1, 3))]
        items = [make(secret) for secret in secrets]
        if field in ("claims", "memories") and self.random.random() < 0.25:
            items[0]["supersedes"] = [self.standing()]
        reply = getattr(self.space, operation)(**{field: items}, **fields)
        self.said += reply["ids"]
        self.secrets |= {
            each: secret for each, secret, item in zip(reply["ids"], secrets, items, strict=True) if secret in str(item)
        }
        return reply

    def say(self):
        def make(secret):
            value = self.random.choice(
                [{"object": self.name()}, {"object": self.name()}, {"value": secret}, {"value": 1}, {}]
            )
            return {"subject": self.name(), "predicate": self.random.choice(self.predicates)} | value | self.dated()

        return self.record("add_knowledge", "claims", make)

    def prose(self, secret):
        text = self.random.choice([*SAYINGS, f"The word is {secret}."]).format(self.random.choice(NAMES[:3]))
        return {"text": text} | self.sometimes(0.15, source_class="tool")

    def remember(self):
        def make(secret):
            return (
                self.prose(secret)
                | self.dated()
                | self.sometimes(0.4, topic=self.random.choice(["door", "Door", "tea"]))
            )

        return self.record("add_memories", "memories", make)

    def tell(self):
        def make(secret):
            return self.prose(secret) | {"occurred_at": str(self.random.randint(2000, 2005)), "author": self.name()}

        return self.record("add_events", "events", make)

    def describe(self):
        def make(secret):
            news = [{"kind": "person"}, {"aliases": [self.name()]}, {"key": f"crm:{self.random.randint(1, 2)}"}]
            return {"name": self.name()} | self.random.choice([*news, self.dated()])

        return self.record("add_entities", "entities", make)

    def merge(self):
        reply = self.space.merge(entity=self.name(), into=self.name())
        self.said += reply["ids"]
        return reply

    def unmerge(self):
        return self.space.unmerge(entity=self.name())

    def declare(self):
        choose = self.random.choice
        return self.space.declare_predicate(name=choose(self.predicates), cardinality=choose(["one", "many"]))

    def retract(self):
        return self.space.retract(ids=[self.random.choice(self.said)])

    def close(self):
        return self.space.end(ids=[self.standing()], valid_to=str(self.random.randint(2002, 2007)))

    def correct(self):
        return self.space.correct(id=self.standing("knowledge"), object=self.name())

    def amend(self):
        return self.space.amend(ids=[self.standing()], **self.random.choice([{"kind": "decision"}, {"tags": ["a"]}]))

    def review(self):
        claim_id = self.random.choice([each["id"] for each in self.space.find_held()["items"]] or self.said)
        return self.random.choice([self.space.approve, self.space.reject])(ids=[claim_id], reason="Reviewed")

    def curate(self):
        action, (items, texts) = self.random.choice(sorted(ACTIONS.items()))
        ids = [self.standing("memory") for _ in range(items)]
        return self.space.act(action=action, ids=ids, texts=[f"Point {self.seq}.{n} holds." for n in range(texts)])

    def resolve(self):
        conflict = self.random.choice(self.space.find_conflicts()["items"])
        return self.space.resolve(
            ids=[conflict["id"]], keep=self.random.choice(["newer", "older", "both"]), reason="Seen"
        )

    def mention(self):
        entity = self.random.choice(self.space.find_entities()["items"])
        return self.space.act(action="mention", ids=[entity["id"], self.random.choice(self.said)])

    def undo(self):
        return self.space.undo(change=self.seq - self.random.choice([0, 0, 1, 3]))
