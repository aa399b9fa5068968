"""An invented space to look around in: a small company, recorded from January to September 2025."""

import random
from collections.abc import Iterator
from typing import Any

from kg.engine import ADMIN, Call, Engine
from kg.operations import OPERATIONS

SPACE = "demo"
QUESTIONS = (
    ("Where did Mira live in June 2023?", "asof Mira lives_in --valid-at 2023-06"),
    ("And what did we believe about that in March 2025?", "asof Mira lives_in --valid-at 2023-06 --known-at 2025-03"),
    ("Why do we believe that Heron's database is PostgreSQL?", "lineage Heron primary_database"),
)
_FIRST_NAMES = "Ada Bo Cy Dagny Elio Femi Greta Hana Ivo Jun Kaia Lev Mona Nils Oda Pia Quin Rui Sana Teo Uma Vik"
_CITIES = ("Oslo", "Lima", "Turin", "Ghent", "Pune", "Porto", "Kyoto", "Accra")
_SERVICES = ("Heron", "Ledger", "Beacon", "Tern", "Quill", "Atlas", "Sluice", "Loom")
_TITLES = ("Engineer", "Designer", "Analyst", "Researcher")
_SKILLS = ("Python", "Rust", "SQL", "Typography", "Statistics", "Kubernetes")
# A date, an operation, a reason, and the request's own fields.
Step = tuple[str, str, str, dict[str, Any]]


def _fact(subject: str, predicate: str, since: str, target: str | None = None, **more: Any) -> dict[str, Any]:
    return {"subject": subject, "predicate": predicate, "object": target, "valid_from": since, **more}


def _background() -> Iterator[Step]:
    chance = random.Random(2025)
    people = _FIRST_NAMES.split()
    entities = [{"name": name, "kind": "person"} for name in (*people, "Mira", "Noor Haddad")]
    entities += [{"name": name, "kind": "service"} for name in _SERVICES]
    entities += [{"name": name, "kind": "city"} for name in _CITIES]
    entities += [{"name": "Corvo", "kind": "company", "valid_from": "2015-04"}]
    yield "2025-01-06", "add_entities", "Staff list and service catalogue", {"entities": entities}
    for number, person in enumerate(people):
        joined, (home, new_home), title = chance.randint(2016, 2021), chance.sample(_CITIES, 2), chance.choice(_TITLES)
        claims = [
            _fact(person, "works_at", f"{joined}-{chance.randint(1, 12):02}", "Corvo"),
            _fact(person, "lives_in", str(joined), home),
            _fact(person, "job_title", str(joined + 1), value=title),
            _fact(person, "works_on", str(joined + 1), chance.choice(_SERVICES)),
            _fact(person, "has_skill", str(joined), chance.choice(_SKILLS)),
            _fact(person, "reports_to", str(joined + 1), "Mira" if number < 3 else people[number % 3]),
        ]
        yield f"2025-01-{7 + number:02}", "add_knowledge", "Onboarding interview", {"claims": claims}
        month = 3 + number % 6
        news = [
            _fact(person, "job_title", f"2025-{month - 1:02}", value=f"Senior {title}"),
            _fact(person, "lives_in", f"2024-{chance.randint(1, 12):02}", new_home),
        ]
        yield f"2025-{month:02}-{2 + number:02}T09:00", "add_knowledge", "Quarterly check-in", {"claims": news}
    for number, service in enumerate(_SERVICES):
        claims = [
            _fact(service, "owner", "2022", chance.choice(people)),
            _fact(service, "status", "2022", value="beta"),
            _fact(service, "status", f"2023-{1 + number:02}", value="live"),
            _fact(service, "depends_on", "2022", _SERVICES[(number + 3) % len(_SERVICES)]),
        ]
        yield f"2025-02-{3 + number:02}", "add_knowledge", "Service review", {"claims": claims}


def _story(made: dict[str, str]) -> Iterator[Step]:
    """`made` maps the reason of each step that has been taken to the first id that it made."""
    homes = [_fact("Mira", "lives_in", "2020", "Oslo"), _fact("Mira", "lives_in", "2024-02", "Lima")]
    yield (
        "2025-02-14",
        "add_knowledge",
        "Mira's profile",
        {"claims": [*homes, _fact("Corvo", "ceo", "2015-04", "Mira")]},
    )
    yield (
        "2025-02-17",
        "add_knowledge",
        "Design notes",
        {"claims": [_fact("Heron", "primary_database", "2022", "SQLite")]},
    )
    yield (
        "2025-02-20",
        "add_knowledge",
        "Badge system",
        {"claims": [_fact("N. Haddad", "works_at", "2023-09", "Corvo")]},
    )
    yield "2025-03-01", "add_knowledge", "Introduction", {"claims": [_fact("Noor Haddad", "lives_in", "2021", "Accra")]}
    rumour = _fact("Corvo", "ceo", "2025-03", "Teo", confidence=0.4)
    yield "2025-03-28", "add_knowledge", "A trade newsletter", {"claims": [rumour]}
    yield "2025-04-01", "retract", "The newsletter printed a correction", {"ids": [made["A trade newsletter"]]}
    said = {"text": "We moved Heron to PostgreSQL today; SQLite kept locking up.", "author": "Ada", "role": "user"}
    yield "2025-04-29", "add_events", "Team chat", {"events": [said | {"occurred_at": "2025-04-28T16:20:00+02:00"}]}
    note = {"text": "Heron uses PostgreSQL, because SQLite locked under concurrent writes.", "kind": "decision"}
    yield "2025-04-30", "add_memories", "Daily summary", {"memories": [note | {"sources": [made["Team chat"]]}]}
    switch = _fact("Heron", "primary_database", "2025-04-28", "PostgreSQL", sources=[made["Daily summary"]])
    yield "2025-05-01", "add_knowledge", "Drawn from the summary", {"claims": [switch]}
    lease = _fact("Mira", "lives_in", "2022-09", "Turin", valid_to="2024-02", mode="correct")
    yield "2025-06-01", "add_knowledge", "Her lease shows that she left Oslo earlier", {"claims": [lease]}
    yield "2025-07-01", "merge", "The same badge number", {"entity": "N. Haddad", "into": "Noor Haddad"}
    for day, place, person in (("01", "Rota sheet", "Hana"), ("02", "Pager settings", "Ivo")):
        yield f"2025-09-{day}", "add_knowledge", place, {"claims": [_fact("Beacon", "on_call", "2025-09", person)]}
    page = {"text": "People on the move. Teo works at Initech.", "role": "web", "author": "trade-news.example"}
    yield "2025-09-10", "add_events", "A web search", {"events": [page | {"occurred_at": "2025-09-10"}]}


def create(engine: Engine) -> None:
    """Make the space, or finish one that was interrupted. One that a user has written to is left alone."""
    call = Call(engine, ADMIN, SPACE)
    OPERATIONS["put_space"](call, {})
    if any(change.actor != "demo" for change in _last_change(call)):
        return
    made: dict[str, str] = {}
    waiting = sorted(_background(), key=lambda step: step[0], reverse=True)
    for step in _story(made):
        while waiting and waiting[-1][0] < step[0]:
            _take(call, waiting.pop(), made)
        _take(call, step, made)


def _last_change(call: Call) -> list[Any]:
    page: Any = OPERATIONS["find_changes"](call, {"order": "newest", "limit": 1})
    return list(page.items)


def _take(call: Call, step: Step, made: dict[str, str]) -> None:
    day, operation, reason, fields = step
    common = {"recorded_at": day, "reason": reason, "actor": "demo", "idempotency_key": f"demo {day}"}
    reply: Any = OPERATIONS[operation](call, fields | common)
    made[reason] = reply.ids[0]
