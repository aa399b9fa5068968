import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from kg.operations import OPERATIONS
from tests.support import claim

OSLO = {"claims": [claim("Mira", "lives_in", "Oslo", "2020")]}


def problem(reply, status):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status
    return reply.json()


def test_a_write_and_a_read_have_the_contracts_fields(server):
    space = server.space()
    written = space.post("/knowledge", json=OSLO).json()
    assert written.keys() >= {"change", "ids", "opened", "closed", "conflicts"}
    assert written["change"].keys() == {"seq", "recorded_at"}
    page = space.get("/knowledge").json()
    assert (page.keys(), page["known_at"]) == (
        {"items", "next", "valid_at", "known_at"},
        written["change"]["recorded_at"],
    )
    times = {"valid_from", "valid_to", "recorded_from", "recorded_to"}
    assert page["items"][0].keys() >= {"id", "subject", "predicate", "object", "value", "text", "contested", *times}
    edge = {"from": page["items"][0]["id"], "to": written["ids"][0], "type": "SUPPORTED_BY"}
    assert space.get(f"/lineage/{written['ids'][0]}").json()["edges"] == [edge]
    assert server.client(None).get("/healthz").json()["pending_vectors"] == 0


def test_an_idempotency_key_gives_one_change_and_refuses_another_body(server):
    space, headers = server.space(), {"Idempotency-Key": "once"}
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: space.post("/knowledge", json=OSLO, headers=headers).json(), range(4)))
    assert replies == [space.post("/knowledge", json=OSLO | {"idempotency_key": "once"}).json()] * 4
    other = {"claims": [claim("Mira", "lives_in", "Lima", "2020")]}
    assert problem(space.post("/knowledge", json=other, headers=headers), 409)["code"] == "idempotency_key_reused"
    assert [change["seq"] for change in space.get("/changes").json()["items"]] == [1]


def test_twenty_identical_writes_at_once_make_one_entity_and_one_version(server):
    space = server.space()
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda _: space.post("/knowledge", json=OSLO).json(), range(20)))
    assert sorted(reply["change"]["seq"] for reply in replies) == list(range(1, 21))
    assert [entity["name"] for entity in space.get("/entities").json()["items"]] == ["Mira", "Oslo"]
    assert len(space.get("/history").json()["items"]) == 1


@pytest.mark.parametrize(
    ("query", "field", "hint"),
    [
        ("valid_at=springish", "valid_at", "2021-03-14T09:30"),
        ("known_at=", "known_at", "2021-03"),
        ("subjet=Mira", "subjet", "subject"),
        ("limit=0", "limit", "1"),
        ("cursor=junk", "cursor", "next"),
        ("subject=A&subject=B", "subject", "twice"),
    ],
)
def test_a_bad_question_names_the_accepted_forms(embedded_server, query, field, hint):
    [fault] = problem(embedded_server.space().get(f"/knowledge?{query}"), 422)["errors"]
    assert fault["field"] == field
    assert hint in fault["message"]


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"\xff\xfe{\0}\0", b"[" * 100_000, b'{"claims": NaN}', b'{"reason": "\\ud800"}']
)
def test_a_body_that_is_no_json_object_is_refused(embedded_server, body):
    assert problem(embedded_server.space().post("/knowledge", content=body), 422)["errors"][0]["field"] == "body"


def test_a_wrong_address_or_method_is_refused_with_a_problem(embedded_server):
    space = embedded_server.space()
    assert problem(space.post("/knowledge?dry_run=true", json=OSLO), 422)["errors"][0]["field"] == "dry_run"
    assert problem(embedded_server.http.get("/v1/spaces/nowhere/knowledge"), 404)["code"] == "space_not_found"
    assert problem(embedded_server.http.put("/v1/spaces/a b"), 422)["errors"][0]["field"] == "space"
    assert "IANA" in problem(embedded_server.http.put("/v1/spaces/a", json={"time_zone": "../Mars"}), 422)["detail"]
    problem(embedded_server.http.get("/v2"), 404)
    problem(space.delete("/knowledge"), 405)
    assert space.get("/changes").json()["items"] == []


def test_names_and_ids_may_hold_slashes_and_an_offset_an_unescaped_plus(embedded_server):
    space = embedded_server.space()
    space.post("/events", json={"events": [{"id": "a/b:1", "text": "x", "entities": ["AC/DC"]}]})
    assert space.get("/entities/AC%2FDC").json()["events"]["items"][0] == space.get("/items/a/b:1").json()["item"]
    assert space.get("/events?valid_at=2024-03-01T09:00:00+05:30").json()["valid_at"] == "2024-03-01T03:30:00Z"


def test_the_examples_of_the_openapi_document_run(embedded_server):
    document, space = embedded_server.client(None).get("/openapi.json").json(), embedded_server.space()
    assert sum(map(len, document["paths"].values())) == len(OPERATIONS) + 1
    assert set(re.findall(r"#/components/schemas/([\w-]+)", str(document))) <= document["components"]["schemas"].keys()
    for path in ("/knowledge", "/memories", "/events", "/entities"):
        body = document["paths"]["/v1/spaces/{space}" + path]["post"]["requestBody"]["content"]["application/json"]
        assert space.post(path, json=body["example"]).json()["ids"]


def test_the_openapi_page_makes_a_call_with_nothing_from_elsewhere(embedded_server, chromium):
    name, page, requested = embedded_server.space().space, chromium.new_page(), []
    key = embedded_server.http.post("/v1/keys", json={"role": "reader", "spaces": [name]}).json()["secret"]
    page.on("request", lambda request: requested.append(request.url))
    page.goto(embedded_server.url + "/docs")
    page.get_by_role("button", name="Authorize").first.click()
    page.locator(".auth-container input").fill(key)
    page.locator(".auth-container button.authorize").click()
    page.locator(".auth-container button.btn-done").click()
    page.get_by_text("List the spaces that this key is for").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    assert name in page.locator(".live-responses-table .microlight").first.inner_text()
    assert [url for url in requested if not url.startswith((embedded_server.url, "data:", "blob:"))] == []
