"""What keeps a running service safe and watchable."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks import faults
from benchmarks.scripted_model import ScriptedModel
from tests.support import ADMIN_KEY, Server, claim, until

SETTINGS = {"KG_ALLOWED_HOSTS": "Memory.example", "KG_ALLOWED_ORIGINS": "https://app.example/", "KG_RATE_LIMIT": "0.5"}


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("strict"), SETTINGS) as server:
        yield server


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "rebound.example"}, "host_not_allowed"),
        ({"Host": "[oops"}, "host_not_allowed"),
        ({"Origin": "https://page.example"}, "origin_not_allowed"),
        ({"Origin": "null"}, "origin_not_allowed"),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, "origin_not_allowed"),
        ({"Host": "memory.example:443", "Origin": "https://memory.example:443"}, None),
        ({"Host": "[::1]:8642"}, None),
        ({"Origin": "https://app.example"}, None),
    ],
)
def test_only_allowed_hosts_and_origins_get_an_answer(strict, headers, code):
    for path in ("/healthz", "/v1/spaces", "/metrics"):
        reply = strict.http.get(path, headers=headers)
        assert (reply.status_code, reply.json()["code"] if code else None) == (403 if code else 200, code)
    assert reply.headers.get("access-control-allow-origin") == (
        headers.get("Origin") if "app" in str(headers) else None
    )


def test_a_key_past_its_rate_is_refused_and_the_others_are_not(strict):
    first, second = (
        strict.client(strict.http.post("/v1/keys", json={"role": "reader", "all_spaces": True}).json()["secret"])
        for _ in "ab"
    )
    replies = [first.get("/v1/spaces") for _ in range(12)]
    # Not the last one: on a slow machine the key may have earned another request by then.
    refused = max(replies, key=lambda each: each.status_code)
    assert [each.status_code for each in (replies[4], refused, second.get("/v1/spaces"))] == [200, 429, 200]
    assert int(refused.headers["retry-after"]) >= 1
    assert {strict.http.get("/v1/spaces").status_code for _ in range(12)} == {200}


def test_metrics_and_logs_name_operations_and_requests_but_no_text(tmp_path, capfd):
    with Server(tmp_path, {"KG_LOG_LEVEL": "info"}) as server:
        space = server.space()
        assert space.get("/entities/Zita", headers={"X-Request-Id": "trace-1"}).headers["x-request-id"] == "trace-1"
        metrics = server.http.get("/metrics").text
        scoped = server.http.post("/v1/keys", json={"role": "admin", "spaces": [space.space]}).json()["secret"]
        assert [server.client(key).get("/metrics").status_code for key in (None, scoped)] == [401, 403]
    assert 'kg_request_seconds_count{operation="get_profile",status="404"} 1.0' in metrics
    log = capfd.readouterr().err
    [line] = [json.loads(each) for each in log.splitlines() if "trace-1" in each]
    assert (line["operation"], line["key"], line["status"], "Zita" in log + metrics) == (
        "get_profile",
        "admin",
        404,
        False,
    )


def test_a_stop_answers_those_who_wait_and_puts_their_job_back(tmp_path):
    with ScriptedModel() as model, ThreadPoolExecutor(1) as pool:
        model.answers = [lambda request: time.sleep(100)]
        with Server(tmp_path, model.settings) as server:
            space = server.space()
            [job] = space.post("/events", json={"events": [{"text": "Hello"}]}).json()["jobs"]
            waiting = pool.submit(space.post, "/extractions", json={"wait": 300})
            until(lambda: model.requests)
        assert (waiting.result().status_code, server.process.returncode) == (200, 0)
        with Server(tmp_path, model.settings) as server:
            assert server.space(space.space).get(f"/jobs/{job}", params={"wait": 20}).json()["attempts"] == 1


def test_the_doctor_names_what_is_wrong(kg):
    kg("add", "Hello")
    assert "recall goes by keywords" in kg("doctor").stdout
    assert ("key", "FAULT") in [
        (each["check"], each["state"])
        for each in json.loads(kg("doctor", "--json", code=1, KG_KEY="wrong").stdout)["checks"]
    ]


def test_nothing_is_lost_through_kills_a_full_disk_a_clock_that_steps_back_and_a_hanging_model(
    store_environment, tmp_path
):
    writes, found = faults.run(tmp_path, store_environment, kills=2)
    assert (found, writes > 10) == ([], True)


def test_a_client_reads_its_own_writes_from_any_of_three_processes(neo4j_environment, tmp_path):
    with (
        Server(tmp_path / "a", neo4j_environment) as a,
        Server(tmp_path / "b", neo4j_environment) as b,
        Server(tmp_path / "c", neo4j_environment) as c,
    ):
        name = a.space().space
        clients = [each.client(ADMIN_KEY, f"/v1/spaces/{name}") for each in (a, b, c)]
        for n in range(30):
            clients[n % 3].post("/knowledge", json={"claims": [claim("Gauge", "status", value=n)]}).raise_for_status()
            assert [each["value"] for each in clients[(n + 1) % 3].get("/knowledge").json()["items"]] == [n]
            assert (
                clients[(n + 2) % 3]
                .post("/recall", json={"query": "Gauge status", "types": ["knowledge"]})
                .json()["items"][0]["value"]
                == n
            )
