"""The analysts' kit, on real Neo4j and in real Neo4j Browser, held to the API's answers."""

import json
import os
import re
from collections import Counter
from datetime import datetime, timedelta, timezone
from itertools import product
from pathlib import Path

import pytest
from neo4j import GraphDatabase

from kg import demo
from kg.errors import NotFound
from kg_api.rest import kit
from tests.conftest import missing
from tests.support import Server, Space, claim

CYPHER = Path(__file__).parent.parent / "cypher"
FILES = {path.stem: path.read_text("utf-8") for path in sorted((CYPHER / "kit").glob("*.cypher"))}
QUERIES = {query["name"]: query for query in kit.queries()}
on_neo4j = pytest.mark.parametrize("store_environment", ["neo4j"], indirect=True)


@pytest.fixture(scope="module")
def driver(neo4j_environment):
    login = ("neo4j", neo4j_environment["KG_NEO4J_PASSWORD"])
    with GraphDatabase.driver(neo4j_environment["KG_NEO4J_URI"], auth=login, telemetry_disabled=True) as driver:
        yield driver


@pytest.fixture(scope="module")
def demo_space(engine):
    demo.create(engine)
    return Space(engine, demo.SPACE)


@pytest.fixture(scope="module")
def tangle(engine):
    """What the demo lacks, with one change on each day of January 2025."""
    space, days = Space(engine), (f"2025-01-{day:02}" for day in range(1, 32))

    def do(operation, **fields):
        return getattr(space, operation)(recorded_at=next(days), **fields)

    def say(*claims):
        return do("add_knowledge", claims=list(claims), actor="Bo")["ids"]

    def from_tool(text):
        return do("add_events", events=[{"text": text, "role": "tool", "occurred_at": "2024"}])["held"][0]["id"]

    say(claim("Mira", "lives_in", "Oslo", "2020"), claim("Mira", "works_at", "Corvo", "2019"))
    say(claim("M. Vale", "lives_in", "Lima", "2022"), claim("MV", "knows", "Ada", "2020"))
    restated = say(claim("Mira", "works_at", "Corvo", "2021"))
    do("merge", entity="MV", into="M. Vale")
    do("merge", entity="M. Vale", into="Mira")
    alias = do("add_entities", entities=[{"name": "Mira", "aliases": ['The "Boss"']}])
    do("add_entities", entities=[{"id": alias["entities"][0]["id"], "name": "Mira Vale"}])
    do("add_entities", entities=[{"name": "Corvo", "valid_from": "2020", "valid_to": "2022"}])
    do("add_entities", entities=[{"name": "Corvo", "valid_from": "2024"}])
    do("retract", ids=[*restated, *alias["ids"]])
    do("unmerge", entity="M. Vale")
    rivals = say(claim("Ada", "lives_in", "Pune", "2020"), claim("Ada", "lives_in", "Turin", "2020"))
    released, refused = from_tool("Mira lives in Ghent."), from_tool("Ada lives in Porto.")
    do("approve", ids=[released], reason="Her lease agrees")
    do("reject", ids=[refused], reason="Another Ada")
    do("retract", ids=rivals[1:])
    do("retract", ids=[released])
    for year, day in (("2020", "Monday"), ("2022", "Friday")):
        do("add_memories", memories=[{"text": f"Ada deploys on {day}.", "topic": "deploys", "valid_from": year}])
    do("add_entities", entities=[{"name": "Ada", "mode": "void", "valid_from": "0001"}])
    return space


def moment(value):
    return value and (datetime.fromisoformat(value) if isinstance(value, str) else value.to_native())


def only(parameters, *names):
    return {name: parameters[name] for name in names}


def ids(items):
    return sorted(item["id"] for item in items)


def column(rows, name):
    return [row[name]["id"] for row in rows]


def history(space, p):
    return space.all_pages("get_history", subject=p.get("entity"), known_at=p["known_at"], limit=1000)


def known(read, otherwise):
    """Where the API says "not found", a query gives no rows."""
    try:
        return read()
    except NotFound:
        return otherwise


def as_of(space, p, rows):
    facts = space.all_pages("find_knowledge", subject=p["entity"], **only(p, "valid_at", "known_at"))
    return sorted(column(rows, "fact")), ids(facts)


def as_known(space, p, rows):
    def answered(fact):
        then = {"valid_at": p["valid_at"], "known_at": fact["recorded_from"]}
        return space.get_item(id=fact["id"], **then)["holds"]

    return (
        sorted((row["id"], moment(row["believed_from"]), moment(row["believed_to"])) for row in rows),
        sorted(
            (f["id"], moment(f["recorded_from"]), moment(f["recorded_to"])) for f in history(space, p) if answered(f)
        ),
    )


def timeline(space, p, rows):
    return column(rows, "fact"), [
        fact["id"] for fact in space.all_pages("get_timeline", subject=p["entity"], known_at=p["known_at"])
    ]


def both_axes(space, p, rows):
    times = ("valid_from", "valid_to", "recorded_from", "recorded_to")
    return (
        sorted((row["fact"]["id"], *(moment(row[each]) for each in times)) for row in rows),
        sorted((fact["id"], *(moment(fact[each]) for each in times)) for fact in history(space, p)),
    )


def diff(space, p, rows):
    items = space.all_pages("get_diff", **only(p, "from_valid_at", "from_known_at", "valid_at", "known_at"), limit=1000)
    return (
        sorted((row["cause"], row["change"], row["id"]) for row in rows),
        sorted((each["cause"], each["change"], each["item"]["id"]) for each in items),
    )


def walk(space, p, direction):
    item_id = p["id"]
    if " " in item_id:
        types = ("knowledge", "memory")
        facts = [f for each in types for f in space.all_pages("get_timeline", type=each, known_at=p["known_at"])]
        item_id = next((fact["id"] for fact in facts if fact["text"].startswith(item_id)), "nothing")
    return known(
        lambda: space.get_lineage(id=item_id, known_at=p["known_at"], direction=direction, depth=100),
        {"nodes": [], "edges": [], "changes": []},
    )


def lineage(space, p, rows):
    reply = walk(space, p, "sources")
    edges = [(r.start_node["id"], r.type, r.end_node["id"]) for row in rows for r in row["edges"]]
    changes = {path.end_node["seq"] for row in rows for path in row["changes"]}
    return (
        sorted([*column(rows, "node"), *(" ".join(edge).replace("DISPUTES", "CONCERNS") for edge in edges)])
        + sorted(changes),
        sorted([*ids(reply["nodes"]), *(f"{edge['from']} {edge['type']} {edge['to']}" for edge in reply["edges"])])
        + [change["seq"] for change in reply["changes"]],
    )


def derived(space, p, rows):
    return sorted(column(rows, "node")), ids(walk(space, p, "derived")["nodes"])


def neighbourhood(space, p, rows):
    facts = known(lambda: space.all_pages("get_neighbourhood", **only(p, "entity", "valid_at", "known_at")), [])
    return column(rows, "fact"), ids(facts)


def contradictions(space, p, rows):
    def supported(claims):
        return ids(v for each in claims for v in space.get_item(id=each, known_at=p["known_at"])["versions"])

    def ends(paths):
        return ids(path.end_node for path in paths)

    conflicts = space.all_pages("find_conflicts", known_at=p["known_at"])
    return (
        [(row["conflict"]["id"], ends(row["claims"]), ends(row["versions"])) for row in rows],
        [(each["id"], sorted(each["claims"]), supported(each["claims"])) for each in conflicts],
    )


def held(space, p, rows):
    then = only(p, "known_at")
    withdrawn = {each for change in space.all_pages("find_changes", **then) for each in change["retracted"]}
    items = [*space.all_pages("find_held", **then), *(space.get_item(id=each, **then)["item"] for each in withdrawn)]
    return (
        [(row["id"], row["status"]) for row in rows],
        sorted((item["id"], item["status"]) for item in items if item.get("status") in p["statuses"]),
    )


def most_revised(space, p, rows):
    counts = Counter((fact["subject_id"], fact["predicate"]) for fact in history(space, p) if fact["recorded_to"])
    return (
        [(-row["replaced"], row["subject_id"], row["predicate"]) for row in rows],
        sorted((-count, *slot) for slot, count in counts.items())[: p["limit"]],
    )


def late_news(space, p, rows):
    def days_late(fact):
        reply = space.get_lineage(id=fact["id"], known_at=p["known_at"], depth=1)
        claims = {edge["to"] for edge in reply["edges"] if (edge["from"], edge["type"]) == (fact["id"], "SUPPORTED_BY")}
        learnt_at = min(moment(node["recorded_from"]) for node in reply["nodes"] if node["id"] in claims)
        return (learnt_at - moment(fact["valid_from"])).days

    facts = space.all_pages("get_timeline", known_at=p["known_at"], limit=1000)
    return (
        [(-row["days_late"], row["id"]) for row in rows],
        sorted((-days, fact["id"]) for fact in facts if (days := days_late(fact)) > 0)[: p["limit"]],
    )


def who_changed_what(space, p, rows):
    fields = ("seq", "actor", "key", "operation", "cause", "reason")
    changes = [
        change
        for change in space.all_pages("find_changes", order="newest", known_at=p["known_at"])
        if change["recorded_at"] >= (p["since"] or "") and p["actor"] in (None, change["actor"])
    ]
    for row, change in zip(rows, changes, strict=False):
        assert set(change["ids"]) <= {*row["recorded"], *row["approved"], *row["retracted"]}
    return tuple(
        [(only(each, *fields), sorted(each["retracted"])) for each in side] for side in (rows, changes[: p["limit"]])
    )


def memories(space, p, rows):
    return sorted(column(rows, "memory")), ids(space.all_pages("find_memories", **only(p, "valid_at", "known_at")))


# Each gives the query's answer and the API's, in one form.
COMPARISONS = {
    "01_as_of": as_of,
    "02_as_known": as_known,
    "03_timeline": timeline,
    "04_history": both_axes,
    "05_diff": diff,
    "06_lineage": lineage,
    "07_derived": derived,
    "08_neighbourhood": neighbourhood,
    "09_contradictions": contradictions,
    "10_held": held,
    "11_most_revised": most_revised,
    "12_late_news": late_news,
    "13_who_changed_what": who_changed_what,
    "14_memories": memories,
}


def run(driver, text, parameters):
    with driver.session() as session:
        return list(session.run(text, parameters))


def pasted(driver, name):
    """As Browser takes the file: Neo4j evaluates the `:param` map, and the rest is the query."""
    before, literal, query = re.split(r"(?m)^:param (.*);$", FILES[name])
    return before + query, run(driver, f"RETURN {literal} AS map", {})[0]["map"]


def check(driver, space, name, **choices):
    """Compare at every combination of the choices that the query has parameters for."""
    text, defaults = pasted(driver, name)
    choices = {each: values for each, values in choices.items() if each in defaults}
    answers = 0
    for values in product(*choices.values()):
        parameters = defaults | {"space": space.name} | dict(zip(choices, values, strict=True))
        ours, theirs = COMPARISONS[name](space, parameters, run(driver, text, parameters))
        assert ours == theirs, parameters
        answers += bool(ours)
    assert answers


def test_every_query_is_compared_and_documented_and_fits_in_a_link():
    manual = (CYPHER.parent / "docs/analysts.md").read_text("utf-8")
    assert list(FILES) == list(QUERIES) == list(COMPARISONS) and len(FILES) >= 12
    for name, query in QUERIES.items():
        assert query["about"] and f"`{name}`" in manual
        assert set(re.findall(r"\$(\w+)", query["query"])) == set(query["parameters"]) >= {"space"}
        assert not re.search("[&#%]", query["query"])


@on_neo4j
@pytest.mark.parametrize("name", FILES)
def test_a_query_as_pasted_gives_the_apis_answer_and_seeks_its_space(driver, demo_space, name):
    text, parameters = pasted(driver, name)
    assert parameters == QUERIES[name]["parameters"] and parameters["space"] == demo.SPACE
    check(driver, demo_space, name)
    plan = json.dumps(driver.execute_query(f"EXPLAIN {text}", parameters).summary.plan)
    assert not re.findall(r'"operatorType": "(\w*Scan)', plan)
    # A lineage has far more routes than nodes, so each node must be visited once.
    assert "id" not in parameters or "Pruning" in plan


@on_neo4j
@pytest.mark.parametrize("name", FILES)
def test_a_query_agrees_with_the_api_at_other_times_of_the_demo(driver, demo_space, name):
    check(
        driver,
        demo_space,
        name,
        entity=["mira", "N. Haddad", "Corvo"],
        valid_at=["2014", "2024-02", None],
        known_at=["2025-03-28", "2025-06-01", None],
        from_valid_at=["2023-06", None],
    )


@on_neo4j
@pytest.mark.parametrize("name", FILES)
def test_a_query_agrees_with_the_api_through_merges_renames_and_reviews(driver, tangle, name):
    changes = tangle.all_pages("find_changes")
    # Each change's very instant, in a zone where Neo4j would sort it before the same instant in UTC.
    instants = [moment(each["recorded_at"]).astimezone(timezone(timedelta(hours=-5))).isoformat() for each in changes]
    items = {each for change in changes for part in ("ids", "opened", "conflicts") for each in change[part]}
    parameters = QUERIES[name]["parameters"]
    if "id" in parameters:
        instants = [instants[2], instants[9], instants[14]]
    elif "entity" in parameters:
        instants = instants[1:11]
    check(
        driver,
        tangle,
        name,
        entity=["MV", "Mira Vale", 'the "boss"', tangle.get_profile(entity="Mira")["entity"]["id"]],
        id=sorted(items),
        valid_at=["2021-12-31T19:00:00-05:00", "2024"],
        known_at=[*instants, None],
        from_valid_at=["2020"],
        from_known_at=["2025-01-05", None],
        since=[None, "2025-01-03"],
        actor=[None, "Bo"],
    )


def test_the_style_has_a_caption_for_every_label():
    schema = "".join(path.read_text("utf-8") for path in (CYPHER / "schema").glob("*.cypher"))
    captioned = re.findall(r"node\.(\w+) \{[^}]*caption:", (CYPHER / "kit/style.grass").read_text("utf-8"))
    assert set(captioned) >= set(re.findall(r"FOR \(n:(\w+)\)", schema)) >= {"Knowledge"}


def test_the_kit_is_served_to_any_origin_without_a_key(embedded_server):
    with embedded_server.client(None, "/kit") as http:
        for name, method in product(("style.grass", "guide.html", "queries.json"), ("OPTIONS", "GET")):
            reply = http.request(method, name)
            assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (200, "*")
        assert reply.json() == list(QUERIES.values())


def drawn(page, count):
    """The colour of each node of the newest frame, by its caption without spaces, since captions are wrapped."""
    nodes = page.get_by_test_id("frame").first.locator("g.node")
    nodes.nth(count - 1).wait_for()
    pairs = nodes.evaluate_all(
        "all => all.map(g => [g.textContent, g.querySelector('.b-outline').getAttribute('fill')])"
    )
    return {"".join(caption.split()): colour for caption, colour in pairs}


def test_neo4j_browser_takes_the_style_and_the_guide_and_draws_the_facts(neo4j_environment, chromium, tmp_path):
    if not (browser := os.environ.get("KG_TEST_NEO4J_BROWSER")):
        missing("no Neo4j Browser; `make test-neo4j` starts one")
    page = chromium.new_page(viewport={"width": 1400, "height": 1000})
    # Browser would otherwise ask its makers for news.
    page.route(re.compile(r"^https?://(?!localhost:)"), lambda route: route.abort())
    page.set_default_timeout(20_000)
    editor = page.locator("#monaco-main-editor")

    def submit(command=None):
        editor.click()
        if command:
            page.keyboard.press("Control+A")
            page.keyboard.insert_text(command)
        page.get_by_test_id("editor-Run").click()

    with Server(tmp_path, neo4j_environment | {"KG_NEO4J_BROWSER": browser}, "--demo") as server:
        served = server.url.replace("127.0.0.1", "localhost") + "/kit"
        page.goto(server.console_link.replace("127.0.0.1", "localhost"))
        page.get_by_role("heading", name="Search").wait_for()
        page.evaluate("location.hash = '#/demo/entity/Mira?valid_at=2023-06&known_at=2025-03'")
        page.goto(page.get_by_role("link", name="Open in Neo4j Browser").get_attribute("href"))
        page.get_by_test_id("username").fill("neo4j")
        page.get_by_test_id("password").fill(neo4j_environment["KG_NEO4J_PASSWORD"])
        page.get_by_test_id("connect").click()
        page.get_by_text("You are connected").wait_for()
        submit()
        drawn(page, 3)
        submit(f":style {served}/style.grass")
        page.get_by_text("node.Replaced").wait_for()
        as_of_frame = page.get_by_test_id("frame").filter(has=page.locator("g.node"))
        page.get_by_test_id("frame").first.get_by_title("Close").click()
        as_of_frame.locator("circle[fill='#E9EBEF']").wait_for()
        assert set(drawn(page, 3)) == {"Mira", "Oslo", "MiralivesinOslo,2020to2024-02"}
        page.screenshot(path=tmp_path / "as_of.png")

        submit(f":play {served}/guide.html")
        guide = page.get_by_test_id("frame").filter(has=page.get_by_test_id("carousel")).first
        guide.get_by_text("History on both axes").wait_for()
        for _ in range(4):
            guide.get_by_test_id("nextSlide").first.click()
        guide.get_by_role("heading", name="History on both axes").wait_for()
        page.screenshot(path=tmp_path / "guide.png")
        parameters, query = guide.locator("pre.runnable").all()
        parameters.click()
        submit()
        page.get_by_text('"entity": "Mira"').wait_for()
        query.click()
        submit()
        colours = drawn(page, 8)
        page.screenshot(path=tmp_path / "history.png")
    facts = ("MiralivesinLima,since2024-02", "MiralivesinOslo,2020to2022-09", "MiralivesinOslo,2020to2024-02")
    current, ended, replaced = (colours[caption] for caption in facts)
    assert len({current, ended, replaced}) == 3 and replaced == "#E9EBEF"
