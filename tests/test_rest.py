import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from kg.engine import ROLES
from kg.operations import OPERATIONS
from kg_api.rest.routes import MOST_BODY_BYTES
from tests.support import claim, new_name

OSLO = {"claims": [claim("Mira", "lives_in", "Oslo", "2020")]}


def path_of(operation, space):
    return re.sub(r"{\w+}", "x", operation.path.replace("{space}", space))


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


def test_spaces_with_like_names_see_only_their_own_on_every_route(server):
    name = new_name()
    spaces = {
        secret: server.space(name + suffix) for secret, suffix in (("alpha", ""), ("beta", "-eu"), ("gamma", "0"))
    }
    ids = {}
    for secret, space in spaces.items():
        writes = [
            space.post("/events", json={"events": [{"id": secret, "text": f"Project Heron {secret}"}]}),
            space.post(
                "/knowledge",
                json={
                    "claims": [
                        claim("Project Heron", f"zq_{secret}", f"{secret} {n}", sources=[secret]) for n in (1, 2)
                    ]
                },
            ),
            space.post(
                "/memories", json={"memories": [{"text": f"Project Heron {secret}", "topic": "t"}], "reason": secret}
            ),
        ]
        replies = [each.json() for each in writes]
        ids[secret] = [each for reply in replies for each in reply["ids"]]
        ids[secret] += [item["id"] for reply in replies for item in reply["opened"] + reply["conflicts"]]
        ids[secret].append(replies[1]["opened"][0]["subject_id"])

    heron = "Project Heron"
    for secret, space in spaces.items():
        asked = {
            "find_knowledge": ("/knowledge", {}),
            "find_memories": ("/memories", {}),
            "find_events": ("/events", {}),
            "find_entities": ("/entities", {}),
            "find_predicates": ("/predicates", {}),
            "find_changes": ("/changes", {}),
            "find_conflicts": ("/conflicts", {}),
            "get_timeline": ("/timeline", {"subject": heron}),
            "get_history": ("/history", {"topic": "t"}),
            "get_diff": ("/diff", {"from_valid_at": "2000"}),
            "get_profile": (f"/entities/{heron}", {}),
            "get_neighbourhood": ("/neighbourhood", {"entity": heron}),
            "find_paths": ("/paths", {"source": heron, "target": f"{secret} 1"}),
            "get_item": (f"/items/{secret}", {}),
            "get_lineage": (f"/lineage/{secret}", {"direction": "derived"}),
        }
        for path, body in (("/recall", {"query": heron}), ("/context", {}), ("/recall/batch", {"ids": [*spaces]})):
            reply = space.post(path, json=body).raise_for_status().json()
            assert [each for each in spaces if each in str(reply["items"])] == [secret], path
            asked["rebuild_pack"] = (
                (f"/served/{reply['served_id']}/pack", {}) if path == "/context" else asked.get("rebuild_pack")
            )
        space.post("/events", json={"events": [{"text": f"The admin is Mr {secret.title()}", "role": "tool"}]})
        [job] = space.post("/extractions", json={"ids": [secret], "wait": 60}).json()["items"]
        ids[secret].append(job["id"])
        asked |= {"find_served": ("/served", {}), "find_held": ("/held", {}), "find_jobs": ("/jobs", {})}
        asked["get_job"] = (f"/jobs/{job['id']}", {})
        asked |= {"get_change": ("/changes/2", {}), "export_journal": ("/exports/journal", {})}
        asked["export_lineage"] = (f"/exports/lineage/{secret}", {})
        space.put("/identity", json={"persona": secret})
        space.post("/sessions/end", json={"session": secret, "summary": secret})
        summary = space.get("/memories", params={"kind": "summary"}).json()["items"][0]["id"]
        space.post("/links", json={"source": summary, "name": secret, "target": ids[secret][3]}).raise_for_status()
        asked["export_ledger"] = ("/exports/ledger", {})
        asked |= {"get_identity": ("/identity", {}), "find_sessions": ("/sessions", {})}
        asked |= {"find_links": ("/links", {"id": summary}), "find_attention": ("/attention", {})}
        assert space.get("/curation/runs").json()["items"] == space.get("/imports/ours").json()["changes"] == []
        ids[secret].append(space.post("/curation/runs", json={"dry_run": True}).json()["id"])
        space.post("/remember", json={"text": secret, "import_id": "ours"})
        assert space.get("/stats").json()["counts"]["event"] == 2
        checked_apart = {"verify", "find_receipts", "find_runs", "get_run", "get_import", "get_stats", "find_backups"}
        assert asked.keys() | checked_apart == {
            each.name for each in OPERATIONS.values() if each.method == "GET" and "{space}/" in each.path
        }
        for path, query in asked.values():
            text = space.get(path, params=query).raise_for_status().text.lower()
            assert [each for each in spaces if each in text] == [secret], path
        for foreign in (each for other in spaces if other != secret for each in ids[other]):
            for path in ("items", "lineage", "entities", "jobs", "curation/runs"):
                problem(space.get(f"/{path}/{foreign}"), 404)
            for path, more in (("retractions", {}), ("endings", {}), ("amendments", {"pinned": True})):
                problem(space.post(f"/{path}", json={"ids": [foreign], **more}), 404)
            problem(space.post("/memories", json={"memories": [{"text": "x", "sources": [foreign]}]}), 422)
            problem(space.post("/erasures", json={"ids": [foreign]}), 404)
        assert space.get("/erasures").json()["items"] == []
        space.post("/erasures", json={"entities": [f"{secret} 2"], "dry_run": False}).raise_for_status()
        assert space.get("/verification").json()["ok"]


def test_a_cursor_of_another_space_or_list_is_refused(server):
    name = new_name()
    theirs, ours = server.space(name + "-a"), server.space(name + "-b")
    for space, word in ((theirs, "theirs"), (ours, "ours")):
        for n in range(3):
            space.post("/knowledge", json={"claims": [claim(f"{word} {n}", "likes", word)], "reason": word})
    for path in ("/knowledge", "/entities", "/changes"):
        cursor = theirs.get(path, params={"limit": 1}).json()["next"]
        for other in (ours.get(path, params={"cursor": cursor}), theirs.get("/events", params={"cursor": cursor})):
            assert problem(other, 422)["errors"][0]["field"] == "cursor"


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


def test_limits_are_refused_with_a_problem(embedded_server):
    space = embedded_server.space()
    problem(space.post("/events", content=iter([b" " * 2**20] * (MOST_BODY_BYTES // 2**20 + 1))), 413)
    assert "1000" in problem(space.post("/knowledge", json={"claims": OSLO["claims"] * 1001}), 422)["detail"]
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


def test_every_route_needs_a_key_with_its_role_for_its_space(embedded_server):
    ours, theirs = embedded_server.space().space, embedded_server.space().space
    made = {role: embedded_server.http.post("/v1/keys", json={"role": role, "spaces": [ours]}).json() for role in ROLES}
    clients = {role: embedded_server.client(key["secret"]) for role, key in made.items()}
    strangers = [embedded_server.client(key) for key in (None, "wrong", made["admin"]["id"] + ".wrong")]
    for operation in OPERATIONS.values():
        for stranger in strangers:
            problem(stranger.request(operation.method, path_of(operation, ours)), 401)
        for role, client in clients.items():
            allowed = client.request(operation.method, path_of(operation, ours)).status_code not in (401, 403)
            assert allowed == (ROLES.index(role) >= ROLES.index(operation.role)), (operation.name, role)
            assert not (
                allowed
                and role == "reader"
                and operation.method != "GET"
                and operation.group not in ("Recall", "Sessions")
            )
            if "{space}" in operation.path:
                problem(client.request(operation.method, path_of(operation, theirs)), 403)
    writer = clients["writer"]
    assert [each["name"] for each in writer.get("/v1/spaces").json()["items"]] == [ours]
    problem(writer.post(f"/v1/spaces/{ours}/knowledge", json=OSLO | {"recorded_at": "2020"}), 403)
    problem(writer.put(f"/v1/spaces/{ours}", json={"time_zone": "Asia/Tokyo"}), 403)
    writer.post(f"/v1/spaces/{ours}/knowledge", json=OSLO).raise_for_status()
    assert writer.get(f"/v1/spaces/{ours}/changes").json()["items"][0]["key"] == made["writer"]["id"]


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
