"""The limits are those in the manual's table: each is accepted, and one more is refused, at every door."""

import re
import socket

import pytest
from mcp import MCPError

from kg.client.base import exchange_for
from kg.contract import ROUTES
from kg_api.mcp.tools import TOOLS
from tests.support import Server, claim
from tests.test_docs import PAGES
from tests.test_mcp import connected, refusal, use
from tests.test_rest import problem

TABLE = PAGES["api.md"].partition("## Limits")[2]


def most(what):
    [number] = re.findall(rf"(?m)^\| [^|]*{re.escape(what)}[^|]* \| ([\d,]+)", TABLE)
    return int(number.replace(",", ""))


def stating(value):
    return {"text": "A reading.", "claims": [claim("Gauge", "status", value=value)]}


def nested(levels):
    return [nested(levels - 1)] if levels > 1 else 1


# Words of a row in the table, with a tool and its arguments of a given size.
SIZED = {
    "A text": ("remember", lambda n: {"text": ("la " * n)[:n]}),
    "A query": ("recall", lambda n: {"query": "x" * n}),
    "a reason": ("remember", lambda n: {"text": "Hello", "reason": "x" * n}),
    "A name": ("as_of", lambda n: {"subject": "x" * n}),
    "A predicate": ("as_of", lambda n: {"predicate": "x" * n}),
    "Items in a write": ("remember", lambda n: {"text": "Hello", "claims": [claim("Bo", "likes", "Tea")] * n}),
    "Tags": ("remember", lambda n: {"text": "Hello", "tags": [f"t{each}" for each in range(n)]}),
    "Size of a JSON value": ("remember", lambda n: stating("x" * (n - 2))),
    "Depth of a JSON value": ("remember", lambda n: stating(nested(n))),
    "`depth` of a neighbourhood": ("explore", lambda n: {"entity": "Mira", "depth": n}),
    "or links": ("links", lambda n: {"id": "first", "depth": n}),
    "`depth` of lineage": ("why", lambda n: {"id": "first", "depth": n}),
    "`limit` of a page": ("timeline", lambda n: {"subject": "Mira", "limit": n}),
    "or a recall": ("recall", lambda n: {"query": "Mira", "limit": n}),
    "`max_tokens`": ("context", lambda n: {"max_tokens": n}),
}


@pytest.fixture
def asked(embedded_server):
    """A space, and for each limit a tool with its arguments at the limit and just past it."""
    space = embedded_server.space()
    first = space.post("/remember", json={"text": "Mira lives in Oslo."}).json()["ids"][0]
    cases = {}
    for what, (tool, sized) in SIZED.items():
        at, past = (sized(most(what) + more) for more in (0, 1))
        cases[what] = tool, *(each | {"id": first} if "id" in each else each for each in (at, past))
    return space.space, cases


def test_each_limit_holds_through_rest(embedded_server, asked):
    space, cases = asked
    for what, (tool, *sizes) in cases.items():
        sent = [exchange_for(ROUTES[TOOLS[tool].operation], space, each) for each in sizes]
        at, past = (embedded_server.http.request(e.method, e.path, params=e.query, content=e.body) for e in sent)
        assert at.status_code == 200, what
        assert str(most(what)) in problem(past, 422)["detail"].replace(",", ""), what


@pytest.mark.parametrize(
    ("what", "method", "path", "sized"),
    [
        ("A persona", "PUT", "/identity", lambda n: {"persona": "x" * n}),
        ("aliases", "POST", "/entities", lambda n: {"entities": [{"name": "Bo", "aliases": ["Bob"] * n}]}),
        ("Searches in a batch", "POST", "/recall/batch", lambda n: {"searches": [{"query": "Bo"}] * n}),
        ("Items in a write", "POST", "/events", lambda n: {"events": [{"text": "Hello"}] * n}),
    ],
)
def test_a_limit_that_no_tool_can_meet(embedded_server, what, method, path, sized):
    space = embedded_server.space()
    assert [space.request(method, path, json=sized(most(what) + more)).status_code for more in (0, 1)] == [200, 422]


def test_a_write_reply_is_cut_short_and_says_so(embedded_server):
    space, longest = embedded_server.space(), most("Each list in a write reply")
    claims = [claim(f"Gauge {n}", "status", value=n, sources=["log"]) for n in range(longest + 1)]
    space.post("/events", json={"events": [{"id": "log", "text": "Readings"}]})
    for first in range(0, len(claims), 1000):
        assert not space.post("/knowledge", json={"claims": claims[first : first + 1000]}).json()["truncated"]
    reply = space.post("/retractions", json={"ids": ["log"]}).json()
    assert (len(reply["closed"]), reply["truncated"]) == (longest, True)


@pytest.mark.anyio
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_each_limit_holds_through_mcp(embedded_server, asked, transport):
    space, cases = asked
    async with connected(transport, embedded_server, space) as client:
        for what, (tool, at, past) in cases.items():
            await use(client, tool, **at)
            assert re.match(
                f"422 invalid_request: .*{most(what)}", (await refusal(client, tool, **past)).replace(",", "")
            )
        assert "subject" in await refusal(client, "as_of", subject="too long for any address " * 10_000)


@pytest.mark.anyio
async def test_a_body_past_the_limit_is_refused_whether_or_not_it_says_its_length(embedded_server):
    space, size = embedded_server.space(), most("A body") * 2**20
    assert space.post("/context", content=b"{}".ljust(size)).status_code == 200
    for path in (f"/v1/spaces/{space.space}/events", f"/mcp?space={space.space}"):
        for body in (b" " * (size + 1), iter([b" " * size, b" "])):
            reply = embedded_server.http.post(path, content=body, headers={"Content-Type": "application/json"})
            assert reply.status_code == 413
    async with connected("stdio", embedded_server, space.space) as client:
        assert (await refusal(client, "remember", text="x" * size)).startswith("413 too_large")
    async with connected("http", embedded_server, space.space) as client:
        with pytest.raises(MCPError, match="413 too_large"):
            await client.call_tool("remember", {"text": "x" * size})


def test_json_too_deep_to_parse_is_refused(embedded_server):
    space, deep = embedded_server.space(), "[" * 100_000 + "]" * 100_000
    assert problem(space.post("/remember", content=deep), 422)["code"] == "malformed_json"
    reply = embedded_server.http.post("/mcp", content=deep, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["error"]["message"]) == (400, "Parse error")


def test_a_keys_requests_count_together_at_every_door(tmp_path):
    """So slow a rate that a key has one request, however long the test takes."""
    with Server(tmp_path, {"KG_RATE_LIMIT": "0.001"}) as server:
        key = server.http.post("/v1/keys", json={"role": "reader", "all_spaces": True}).json()["secret"]
        session = server.client(key).post("/console/sessions").json()["token"]
        for client in (server.client(key), server.client(session)):
            rest, mcp = client.get("/v1/spaces"), client.post("/mcp", json={})
            assert problem(rest, 429)["code"] == "rate_limited"
            assert mcp.status_code == 429 and mcp.json()["error"]["message"].startswith("429 rate_limited")
            assert all(int(each.headers["retry-after"]) > 0 for each in (rest, mcp))


def test_a_stranger_is_refused_before_the_body_has_come(server):
    address = server.http.base_url
    with socket.create_connection((address.host, address.port), timeout=30) as connection:
        head = "POST /v1/spaces/a/recall HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer x\r\nContent-Length: 50"
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 401"
