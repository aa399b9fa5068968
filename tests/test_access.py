"""Nothing answers without a key, above its role, or across spaces.

The routes and mounts come from the application, the tools from the MCP server, the pages from the console's folder,
and the requests from their schemas, so whatever is added to those is tried too.
"""

import re
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest
from mcp import MCPError
from playwright.sync_api import expect
from pydantic import TypeAdapter
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from kg.client.base import exchange_for
from kg.contract import ROUTES, SPACE
from kg.engine import ROLES
from kg.schemas.fields import Id, Name, SpaceName
from kg.settings import Settings
from kg.wiring import open_engine
from kg_api.mcp.tools import TOOLS
from kg_api.rest.app import create_app
from kg_api.rest.gate import Gate
from tests.support import ADMIN_KEY, NO_MODEL, claim, new_name
from tests.test_mcp import connected
from tests.test_rest import OSLO, problem

# Beside these only static files need no key. Signing in needs a key, or a code that one made.
OPEN = re.compile(r"/|/healthz|/docs|/docs/oauth2-redirect|/openapi\.json|/kit/[\w.]+")
CONSOLE_VIEWS = sorted(
    each.name.removesuffix(".js") for each in (resources.files("kg_api.console") / "views").iterdir()
)
# Both spaces know an entity of this name. All else that one holds has that space's word in it.
HERON, OURS, THEIRS = "Project Heron", "marmot", "quokka"
ID, NAME, SPACE_NAME = (TypeAdapter(each).json_schema() for each in (Id, Name, SpaceName))


class Tenant(NamedTuple):
    name: str
    admin: httpx.Client
    keys: dict[str, str]
    ids: dict[str, str]


def tenant(server, name, word):
    """A space with one of everything, and a key of each role."""
    admin = server.space(name)

    def post(path, **body):
        return admin.post(path, json=body).raise_for_status().json()

    made = {
        role: server.http.post("/v1/keys", json={"role": role, "spaces": [name], "name": word}).json() for role in ROLES
    }
    [event] = post("/events", events=[{"text": f"{HERON} {word}", "session": word}], import_id=HERON)["ids"]
    facts = post("/knowledge", claims=[claim(HERON, f"zq_{word}", f"{word} {n}", sources=[event]) for n in range(3)])
    memories = post("/memories", memories=[{"text": f"{HERON} {word}", "topic": each} for each in (HERON, word)])["ids"]
    post("/links", source=memories[0], name=word, target=memories[1], reason=word)
    post("/events", events=[{"text": f"The admin is Mr {word.title()}", "role": "tool"}])
    post("/sessions/end", session=word, summary=word, handoff=word)
    admin.put("/identity", json={"persona": word}).raise_for_status()
    post("/erasures", entities=[f"{word} 2"], dry_run=False)
    ids = {
        "event": event,
        "claim": facts["ids"][0],
        "memory": memories[0],
        "version": admin.get("/knowledge").json()["items"][0]["id"],
        "entity": facts["opened"][0]["subject_id"],
        "conflict": admin.get("/conflicts").json()["items"][0]["id"],
        "held": admin.get("/held").json()["items"][0]["id"],
        "job": post("/extractions", ids=[event], wait=60)["items"][0]["id"],
        "run": post("/curation/runs", dry_run=True)["id"],
        "receipt": admin.get("/erasures").json()["items"][0]["id"],
        "pack": post("/context", actor=word)["served_id"],
        "key": server.http.post("/v1/keys", json={"role": "reader", "spaces": [name], "name": word}).json()["id"],
    }
    return Tenant(name, admin, {role: key["secret"] for role, key in made.items()}, ids)


def neighbours(server):
    """Our name starts theirs, and sorts next to it."""
    name = new_name()
    return tenant(server, name, OURS), tenant(server, f"{name}-eu", THEIRS)


@pytest.fixture(scope="module")
def tenants(embedded_server):
    return neighbours(embedded_server)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    engine = open_engine(Settings.from_environment(tmp_path_factory.mktemp("table"), NO_MODEL))
    routes = create_app(engine, Gate(engine, ADMIN_KEY)).routes
    engine.close()
    return routes


def is_static(route):
    return isinstance(route, Mount) and isinstance(route.app, StaticFiles)


def endpoints(table):
    """Each method and path, with its operation if it is one of the contract."""
    operations = {(each.method, each.path): each for each in ROUTES.values()}
    for route in (each for each in table if not is_static(each)):
        for method in sorted({*(getattr(route, "methods", None) or ("GET", "POST", "PUT", "DELETE"))} - {"HEAD"}):
            yield method, route.path_format, operations.get((method, route.path_format))


def filled(path, space):
    return re.sub(r"{\w+}", "x", path.replace("{space}", space))


def holds(word, reply):
    return word.lower() in (reply.text if isinstance(reply, httpx.Response) else str(reply)).lower()


def forms(schema, root):
    if "$ref" in schema:
        return forms(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    options = schema.get("anyOf") or schema.get("oneOf")
    return [form for each in options for form in forms(each, root)] if options else [schema]


def least(schema, root):
    """A value with only what the schema requires, and our shared name wherever it takes text."""
    form = forms(schema, root)[0]
    if form.get("type") == "object":
        fields = form["properties"]
        return {name: least(fields[name], root) for name in form.get("required", ())}
    if form.get("type") == "array":
        return form["examples"][0] if "examples" in form else [least(form["items"], root)]
    return form["enum"][0] if "enum" in form else form.get("minimum", HERON)


def with_each(schema, root, kind, text):
    """The least value, once for each place in it of this `kind`, with `text` in that place."""
    for form in forms(schema, root):
        if form.get("type") == "array":
            for each in with_each(form["items"], root, kind, text):
                yield [form["examples"][0][0] | each if "examples" in form else each]
        elif kind.items() <= form.items():
            yield text
        for name, field in form.get("properties", {}).items():
            yield from (least(form, root) | {name: each} for each in with_each(field, root, kind, text))


class Asker:
    """Makes an operation's requests in one space, as dry runs where it can."""

    def __init__(self, operation, client, space):
        self.operation, self.client, self.space = operation, client, space
        self.schema = operation.request.model_json_schema()
        self.least = least(self.schema, self.schema)

    def send(self, fields):
        dry = {"dry_run": True} if "dry_run" in self.schema["properties"] else {}
        sent = exchange_for(self.operation, self.space, fields | dry)
        return self.client.request(sent.method, sent.path, params=sent.query, content=sent.body)

    def requests(self, kind, *texts):
        return [request for text in texts for request in with_each(self.schema, self.schema, kind, text)]

    def about(self, ids):
        """Each id wherever one is taken, and the entity's also wherever a name is."""
        return self.requests(ID, *ids.values()) + self.requests(NAME, ids["entity"])


def test_without_a_key_only_the_open_routes_answer_and_they_hold_no_data(embedded_server, table, tenants):
    ours, _ = tenants
    revoked = embedded_server.http.post("/v1/keys", json={"role": "admin", "all_spaces": True}).json()
    embedded_server.http.delete(f"/v1/keys/{revoked['id']}").raise_for_status()
    forged = [f"{ours.ids['key']}.wrong", f"session.admin.{2**62}.{'0' * 64}"]
    strangers = [embedded_server.client(key) for key in (None, "wrong", revoked["secret"], *forged)]
    tried = set()
    for method, path, operation in endpoints(table):
        tried.add(operation)
        for stranger in strangers:
            reply = stranger.request(method, filled(path, ours.name), params={"space": ours.name})
            if OPEN.fullmatch(path):
                assert reply.status_code < 400 and not holds(OURS, reply) and not holds(ours.name, reply), path
            else:
                assert reply.status_code == 401, (method, path)
    assert tried >= set(ROUTES.values())


def test_a_static_mount_gives_its_files_as_they_are_shipped_and_no_others(embedded_server, table):
    stranger, mounts = embedded_server.client(None), [each for each in table if is_static(each)]
    assert "/console" in [each.path for each in mounts]
    for mount in mounts:
        folder = Path(mount.app.directory)
        assert folder.name in ("console", "static"), "only the console's and the OpenAPI page's files are open"
        for file in (each for each in folder.rglob("*") if each.is_file()):
            assert stranger.get(f"{mount.path}/{file.relative_to(folder).as_posix()}").content == file.read_bytes()
        assert (folder.parent / "__init__.py").exists()
        assert stranger.get(f"{mount.path}/%2E%2E/__init__.py").status_code == 404


@pytest.mark.parametrize("signed_in", [False, True], ids=["key", "console session"])
@pytest.mark.parametrize("role", ROLES)
def test_a_route_answers_only_its_role_and_only_in_the_keys_space(embedded_server, table, tenants, role, signed_in):
    ours, theirs = tenants
    client = embedded_server.client(ours.keys[role])
    if signed_in:
        client = embedded_server.client(client.post("/console/sessions").json()["token"])
    for method, path, operation in endpoints(table):
        # With no JSON for a body, a write that is let in stops at 422.
        here, there = (
            client.request(
                method, filled(path, each.name), params={} if operation else {"space": each.name}, content="?"
            )
            for each in tenants
        )
        if "{space}" in path:
            assert there.status_code == 403, (method, path)
        assert not holds(THEIRS, here) and not holds(THEIRS, there) and not holds(theirs.name, here), (method, path)
        if operation:
            refused = ROLES.index(role) < ROLES.index(operation.role)
            assert (here.status_code == 403) == refused and here.status_code not in (401, 500), (method, path)
        else:
            assert not holds(OURS, here), f"{path} gives data, so it needs a role in the contract"


def test_a_reader_changes_nothing(embedded_server, tenants):
    """The test above believes the contract's roles. This one does not."""
    ours, _ = tenants
    reader, before = embedded_server.client(ours.keys["reader"]), ours.admin.get("/changes").json()["items"]
    answered = {
        each.group
        for each in ROUTES.values()
        if each.method != "GET" and reader.request(each.method, filled(each.path, ours.name)).status_code != 403
    }
    assert answered == {"Recall", "Sessions"}
    for operation in (each for each in ROUTES.values() if each.group in answered):
        asker = Asker(operation, reader, ours.name)
        assert asker.send(asker.least).status_code == 403 or "dry_run" not in asker.schema["properties"]
    assert ours.admin.get("/changes").json()["items"] == before


def test_some_fields_need_more_than_their_route(embedded_server, tenants):
    ours, _ = tenants
    writer = embedded_server.client(ours.keys["writer"], f"/v1/spaces/{ours.name}")
    problem(writer.post("/knowledge", json=OSLO | {"recorded_at": "2020"}), 403)
    problem(writer.put(str(writer.base_url).rstrip("/"), json={"time_zone": "Asia/Tokyo"}), 403)
    problem(writer.post("/corrections", json={"id": ours.ids["held"], "object": "Bo"}), 403)
    problem(embedded_server.client(ours.keys["admin"]).get("/metrics"), 403)
    writer.post("/knowledge", json=OSLO).raise_for_status()
    assert ours.keys["writer"].startswith(writer.get("/changes?order=newest").json()["items"][0]["key"])


def test_no_request_in_our_space_reads_or_changes_theirs(server):
    ours, theirs = neighbours(server)
    client, unanswered, showing_ours = server.client(ours.keys["admin"]), set(), set()
    before = theirs.admin.get("/history").json()["items"], theirs.admin.get("/changes").json()["items"]
    nobodys = {kind: f"{each[:-6]}000000" for kind, each in theirs.ids.items()}
    for operation in ROUTES.values():
        asker = Asker(operation, client, ours.name)
        for foreign, absent in zip(asker.about(theirs.ids), asker.about(nobodys), strict=True):
            reply = asker.send(foreign)
            assert reply.status_code == asker.send(absent).status_code, (operation.name, foreign)
            assert not holds(THEIRS, reply), (operation.name, foreign)
        for request in asker.requests(SPACE_NAME, theirs.name):
            problem(asker.send(request), 403)

        own = asker.requests(NAME, HERON, f"{OURS} 0") + (asker.about(ours.ids) if operation.method == "GET" else [])
        if "from_valid_at" in asker.schema["properties"]:
            own.append({"from_valid_at": "2000"})
        replies = [asker.send(each) for each in (asker.least, *own)]
        assert all(each.status_code < 500 for each in replies), operation.name
        # Jobs, runs and receipts hold no words, so their ids are looked for too.
        for trace in (THEIRS, theirs.name, *theirs.ids.values()):
            assert not any(holds(trace, each) for each in replies), (operation.name, trace)
        if operation.method == "GET" and not any(each.is_success for each in replies):
            unanswered.add(operation.name)
        if any(holds(OURS, each) for each in replies):
            showing_ours.add(operation.name)
    # The requests are good enough to bring out what a space holds.
    assert unanswered == set()
    assert showing_ours >= {each.name for each in ROUTES.values() if each.group == "Ask"} | {"recall", "export_ledger"}

    for erased in ({"entities": [HERON]}, {"whole_space": True}):
        ours.admin.post("/erasures", json=erased | {"dry_run": False}).raise_for_status()
    assert (theirs.admin.get("/history").json()["items"], theirs.admin.get("/changes").json()["items"]) == before
    assert theirs.admin.get("/verification").json()["ok"]
    assert len(theirs.admin.get("/erasures").json()["items"]) == 1
    assert {server.client(key).get(SPACE.format(space=theirs.name)).status_code for key in theirs.keys.values()} == {
        200
    }


def test_a_cursor_of_another_space_or_list_is_refused(tenants):
    ours, theirs = tenants
    for path in ("/knowledge", "/entities", "/changes"):
        cursor = {"cursor": theirs.admin.get(path, params={"limit": 1}).json()["next"]}
        for other in (ours.admin.get(path, params=cursor), theirs.admin.get("/events", params=cursor)):
            assert problem(other, 422)["errors"][0]["field"] == "cursor"


@pytest.mark.anyio
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_tool_answers_only_its_role_and_shows_only_the_keys_space(embedded_server, tenants, transport):
    ours, theirs = tenants
    async with connected(transport, embedded_server, ours.name, ours.keys["reader"]) as client:
        shown = [await client.read_resource(each.uri) for each in (await client.list_resources()).resources]
        for tool in (await client.list_tools()).tools:
            asker = Asker(ROUTES[TOOLS[tool.name].operation], None, ours.name)
            assert asker.operation.role in ("reader", "writer"), "no tool erases or approves"
            if asker.operation.role == "writer":
                assert (await client.call_tool(tool.name, asker.least)).content[0].text.startswith("403")
                continue
            requests = [asker.least, *asker.about(theirs.ids)]
            offered = tool.input_schema["properties"].keys()
            shown += [await client.call_tool(tool.name, each) for each in requests if each.keys() <= offered]
            for request in asker.requests(SPACE_NAME, theirs.name):
                assert (await client.call_tool(tool.name, request)).content[0].text.startswith("403")
    assert holds(OURS, shown) and not holds(THEIRS, shown)


@pytest.mark.anyio
@pytest.mark.parametrize("status", ["401", "403"])
async def test_no_tool_or_resource_answers_a_wrong_key_or_another_spaces(embedded_server, tenants, status):
    """On standard input. Over HTTP the route itself refuses these, before any tool is named."""
    ours, theirs = tenants
    key = "wrong" if status == "401" else ours.keys["admin"]
    assert embedded_server.client(key).post(f"/mcp?space={theirs.name}", json={}).status_code == int(status)
    async with connected("stdio", embedded_server, theirs.name, key) as client:
        for tool in (await client.list_tools()).tools:
            result = await client.call_tool(tool.name, least(tool.input_schema, {}))
            assert result.is_error and result.content[0].text.startswith(status), tool.name
        for resource in (await client.list_resources()).resources:
            with pytest.raises(MCPError, match=status):
                await client.read_resource(resource.uri)


def test_an_mcp_session_lends_nothing_to_another_key(embedded_server, tenants):
    def send(tenant, headers, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return embedded_server.client(tenant.keys["reader"]).post("/mcp", json=message, headers=headers)

    ours, theirs = tenants
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "editor", "version": "1"}}
    session = {"Mcp-Session-Id": send(theirs, {}, "initialize", **hello).headers["mcp-session-id"]}
    own, borrowed = (send(each, session, "tools/call", name="as_of") for each in (theirs, ours))
    assert holds(THEIRS, own) and not holds(THEIRS, borrowed)


def test_no_console_page_shows_data_to_a_stranger_or_to_another_spaces_key(embedded_server, tenants, chromium):
    ours, theirs = tenants
    page, answered = chromium.new_page(), []
    page.on("response", lambda reply: reply.ok and "/v1/spaces/" in reply.url and answered.append(reply.url))

    def visit(tenant, view):
        """Its text once it has loaded. A view that needs an id is given an entity's, which every such view takes."""
        item = tenant.ids["entity"] if view in ("entity", "item") else ""
        page.goto("about:blank")
        page.goto(f"{embedded_server.url}/console/#/{tenant.name}/{view}/{item}")
        page.get_by_role("main").wait_for()
        expect(page.locator(".loading")).to_have_count(0, timeout=20_000)
        return page.locator("body").inner_text()

    for view in CONSOLE_VIEWS:
        assert "Sign in" in visit(theirs, view), view
    page.get_by_label("Key").fill(ours.keys["reader"])
    page.keyboard.press("Enter")
    page.get_by_role("navigation").wait_for()
    for view in CONSOLE_VIEWS:
        assert not holds(THEIRS, visit(theirs, view)), view
    assert answered == []
    assert holds(OURS, visit(ours, "search"))
    for view in ("keys", "erasures"):
        assert "needs the role" in visit(ours, view)
