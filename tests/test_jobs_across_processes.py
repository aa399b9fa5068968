"""Jobs outlive their process, and are shared among several."""

import threading

from benchmarks.scripted_model import ScriptedModel
from tests.support import Server, extraction, said

GOOD = extraction(said("Pune it is", "Mira", "lives_in", "Pune"))


def test_a_job_resumes_after_its_process_is_killed(store_environment, tmp_path):
    with ScriptedModel() as model:
        asked, environment = threading.Event(), store_environment | model.settings | {"KG_LEASE_SECONDS": "1"}
        model.answers = [lambda request: (asked.set(), threading.Event().wait(30))[1], GOOD]
        with Server(tmp_path, environment) as server:
            space = server.space(ingestion={"seconds": 0})
            [job_id] = space.post("/events", json={"events": [{"text": "Pune it is", "author": "Mira"}]}).json()["jobs"]
            assert asked.wait(60)
            server.process.kill()
        with Server(tmp_path, environment) as server:
            space = server.space(space.space)
            job = space.get(f"/jobs/{job_id}", params={"wait": 60}).json()
            assert (job["state"], job["attempts"]) == ("done", 2)
            assert [item["object"] for item in space.get("/knowledge").json()["items"]] == ["Pune"]


def test_a_slow_job_keeps_its_lease_and_three_processes_run_each_job_once(neo4j_environment, tmp_path):
    with ScriptedModel() as model:
        model.answers = [lambda request: (threading.Event().wait(8), extraction())[1]]
        environment = neo4j_environment | model.settings | {"KG_LEASE_SECONDS": "4"}
        with (
            Server(tmp_path / "a", environment) as first,
            Server(tmp_path / "b", environment),
            Server(tmp_path / "c", environment),
        ):
            space = first.space(ingestion={"events": 1})
            jobs = space.post("/events", json={"events": [{"text": f"Message {n}"} for n in range(30)]}).json()["jobs"]
            ended = [space.get(f"/jobs/{each}", params={"wait": 60}).json() for each in jobs]
    assert [(job["state"], job["attempts"]) for job in ended] == [("done", 1)] * 30
    # Another test may have left a job on this Neo4j.
    ours = [prompt for prompt in model.prompts if '"text":"Message ' in prompt]
    assert len(set(ours)) == len(ours) == 30
