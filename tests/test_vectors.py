"""Embeddings: the real default model, and a scripted OpenAI-compatible endpoint for what must go wrong."""

import json
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kg.recall import service, vectors
from kg.recall.models import LocalEmbedder, _find
from kg.recall.vector_cache import VectorCache
from kg.settings import Settings
from kg.wiring import open_engine
from tests.conftest import missing
from tests.support import ADMIN_KEY, Server, Space, claim, until

PETS = [{"text": text} for text in ("My puppy chewed the sofa.", "The invoice is overdue.", "Rain all week.")]


@contextmanager
def opened(data, **settings):
    engine = open_engine(Settings(data, **settings))
    try:
        yield Space(engine, "notes")
    finally:
        engine.close()


def settled(space):
    until(lambda: space.engine.recall.vectors.status == "ready" and not space.engine.recall.vectors.pending())


def first(space, query, **fields):
    return [hit["text"] for hit in space.recall(query=query, limit=1, **fields)["items"]]


@pytest.fixture(scope="session")
def model():
    try:
        LocalEmbedder(Settings.embedding_model)
    except OSError:
        missing("the default embedding model cannot be downloaded")
    return Settings.embedding_model


@pytest.fixture
def endpoint(monkeypatch):
    """Puts dogs on one axis and all else on another, in as many dimensions as the model's name says."""
    monkeypatch.setattr(vectors, "RETRY_SECONDS", 0.05)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            refused = any(server.refuses(text) for text in asked["input"])
            server.embedded += [] if refused else asked["input"]
            axes = [int("puppy" in text or "dog" in text) for text in asked["input"]]
            data = [
                {"index": n, "embedding": [float(i == axis) for i in range(int(asked["model"]))]}
                for n, axis in enumerate(axes)
            ]
            self.send_response(500 if refused else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.embedded, server.refuses = [], lambda text: False
    server.settings = {"embedding_url": f"http://127.0.0.1:{server.server_port}/v1", "embedding_model": "8"}
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


def test_the_default_model_finds_by_meaning_straight_after_a_write(model, tmp_path):
    with opened(tmp_path) as space:
        settled(space)
        space.add_memories(memories=PETS)
        assert first(space, "Who has a dog?") == [PETS[0]["text"]]
        assert first(space, "Who has a dog?", mode="keyword") == first(space, "_") == []
        assert space.recall(query="<|endoftext|> [SEP]")["mode"] == "hybrid"
        repeats = [f"The boiler is really {end}" for end in ("old.", "old!", "very old.", "old...")]
        space.add_memories(memories=[{"text": text} for text in (*repeats, "We may replace the boiler in spring.")])
        assert "spring" in space.recall(query="old boiler", limit=2)["items"][1]["text"]


def test_a_text_that_the_embedder_refuses_is_found_by_keyword_and_embedded_later(endpoint, tmp_path):
    endpoint.refuses = lambda text: "puppy" in text
    with opened(tmp_path, **endpoint.settings) as space:
        space.add_memories(memories=PETS)
        until(lambda: PETS[2]["text"] in endpoint.embedded and space.engine.recall.vectors.pending() == 1)
        assert [first(space, word) for word in ("sofa", "invoice", "rain")] == [[each["text"]] for each in PETS]
        endpoint.refuses = lambda text: False
        settled(space)
        assert first(space, "dog") == [PETS[0]["text"]]


def test_with_no_model_writes_and_keywords_work_and_say_so_until_it_comes(endpoint, tmp_path):
    endpoint.refuses = lambda text: True
    with opened(tmp_path, **endpoint.settings) as space:
        space.add_memories(memories=PETS)
        reply = space.recall(query="sofa")
        assert (reply["mode"], len(reply["items"]), "unavailable" in reply["notices"][0]) == ("keyword", 1, True)
        assert space.engine.recall.vectors.pending() == 3
        endpoint.refuses = lambda text: False
        settled(space)
        assert first(space, "dog") == [PETS[0]["text"]]


def test_a_restart_embeds_again_only_for_another_model(endpoint, tmp_path):
    for number, (size, embedded) in enumerate((("8", 1), ("8", 0), ("12", 1))):
        endpoint.embedded.clear()
        with opened(tmp_path, **endpoint.settings | {"embedding_model": size}) as space:
            if number == 0:
                space.add_memories(memories=PETS)
            settled(space)
            assert first(space, "dog") == [PETS[0]["text"]]
        assert endpoint.embedded.count(PETS[0]["text"]) == embedded


def test_indexes_beyond_the_memory_limit_are_dropped_and_come_back(endpoint, tmp_path):
    with opened(tmp_path, **endpoint.settings, index_mb="0") as space:
        spaces = [Space(space.engine) for _ in range(5)]
        for each in spaces:
            each.add_memories(memories=PETS)
        settled(space)
        assert [first(each, "dog") for each in spaces] == [[PETS[0]["text"]]] * 5
        assert len(space.engine.recall.indexes) == 1


def test_a_small_space_does_not_push_out_an_index_that_is_larger_than_the_limit(tmp_path):
    with opened(tmp_path, embedding_model="off", index_mb="1") as large:
        recall, small = large.engine.recall, Space(large.engine)
        for first_row in (0, 1000):
            large.say(*(claim(f"Meter {first_row + n}", "status", value=n) for n in range(1000)))
        index = recall.index(head := large.engine.head(large.name))
        small.add_memories(memories=[{"text": "Tea."}])
        assert index.size_in_bytes() > 10**6 and first(small, "tea") == ["Tea."]
        assert recall.indexes.held(head) is index


def test_with_no_model_too_the_index_of_what_another_process_erased_is_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(service, "SWEEP_SECONDS", 0.05)
    with opened(tmp_path, embedding_model="off") as space:
        recall, ids = space.engine.recall, space.add_memories(memories=PETS)["ids"]
        index = recall.index(space.engine.head(space.name))
        monkeypatch.setattr(recall, "erased", lambda: None)
        space.erase(ids=ids[:1], dry_run=False)
        until(lambda: index.retired)
        assert len(recall.indexes) == 0


def test_a_vector_that_was_being_made_during_an_erasure_is_not_kept(tmp_path):
    cache = VectorCache(tmp_path / "vectors.sqlite", "model")
    cache.put("space", [(1, b"a", b"")], 0, unless=bool)
    cache.keep_only("space", [1], 5)
    cache.put("space", [(2, b"b", b"")], 0, unless=bool)
    cache.put("space", [(3, b"c", b"")], 5, unless=bool)
    assert cache.vectors([1, 2, 3]) == {1: b"a", 3: b"c"}
    cache.close()


def test_another_processes_write_is_found_by_the_very_next_search(neo4j_environment, tmp_path):
    with Server(tmp_path / "a", neo4j_environment) as one, Server(tmp_path / "b", neo4j_environment) as other:
        writer = one.space()
        reader = other.client(ADMIN_KEY, f"/v1/spaces/{writer.space}")
        for n in range(20):
            writer.post("/memories", json={"memories": [{"text": f"Reading {n}", "topic": "gauge"}]})
            assert [hit["text"] for hit in reader.post("/recall", json={"query": "reading"}).json()["items"]] == [
                f"Reading {n}"
            ]
        assert reader.get(f"{other.url}/healthz").json()["embeddings"] == "off"


def save_cross_encoder(model, folder, liked):
    """A stand-in with a real tokenizer. It is sure of a pair whose second text has the liked word, and of no other."""
    from onnx import TensorProto, helper, save

    vocabulary = _find(model, ["tokenizer.json"])
    word = json.loads(vocabulary.read_bytes())["model"]["vocab"][liked]
    nodes = [
        helper.make_node("Constant", [], ["word"], value_int=word),
        helper.make_node("Constant", [], ["yes"], value_float=9.0),
        helper.make_node("Constant", [], ["no"], value_float=-9.0),
        helper.make_node("Mul", ["input_ids", "token_type_ids"], ["second"]),
        helper.make_node("Equal", ["second", "word"], ["found"]),
        helper.make_node("Where", ["found", "yes", "no"], ["each"]),
        helper.make_node("ReduceMax", ["each"], ["logits"]),
    ]
    given = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, None]) for name in ("input_ids", "token_type_ids")
    ]
    graph = helper.make_graph(
        nodes, "liking", given, [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 1])]
    )
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), folder / "model.onnx")
    shutil.copy(vocabulary, folder)


def test_a_cross_encoder_reorders_the_best_hits(model, tmp_path):
    with opened(tmp_path / "data", embedding_model="off", rerank_model=str(tmp_path)) as space:
        space.add_memories(memories=[{"text": "Tea."}, {"text": "Tea is poured at four."}])
        assert "KG_RERANK_MODEL" in str(space.recall(query="tea", rerank=True)["notices"])
        save_cross_encoder(model, tmp_path, liked="four")
        assert (first(space, "tea"), first(space, "tea", rerank=True)) == (["Tea."], ["Tea is poured at four."])


def test_a_cross_encoder_reads_the_speaker_adds_to_the_other_signals_and_leaves_repeats_last(model, tmp_path):
    save_cross_encoder(model, tmp_path, liked="anna")
    with opened(tmp_path / "data", embedding_model="off", rerank_model=str(tmp_path)) as space:
        turns = [("Ben", "Green tea."), *[("Anna", "Green tea is sold here.")] * 2, ("Ben", "The tea has gone cold.")]
        space.add_events(events=[{"author": author, "text": text} for author, text in turns])
        plain, reranked = (space.recall(query="green tea", rerank=each)["items"] for each in (False, True))
    assert [(hit["author"], hit["text"]) for hit in plain] == [turns[n] for n in (0, 1, 3, 2)]
    assert [(hit["author"], hit["text"]) for hit in reranked] == [turns[n] for n in (1, 0, 3, 2)]
    assert [hit["score"] for hit in reranked[:3]] == pytest.approx(
        [plain[1]["score"] + 1, plain[0]["score"], plain[2]["score"]], abs=0.01
    )


def test_long_texts_that_differ_in_one_word_are_never_taken_for_repeats(model, tmp_path):
    setting = (
        "After the long meeting about budgets, hiring, vendors, travel, security reviews, office moves, printers, "
        "laptops, parking, catering and holiday plans, the whole platform team agreed that nightly backups stay"
    )
    states = ("on", "off", "enabled", "disabled", "paused", "manual", "local", "remote")
    with opened(tmp_path) as space:
        settled(space)
        space.add_memories(memories=[{"text": f"{setting} {state}"} for state in states], interpret=False)
        settled(space)
        hits = space.recall(query="nightly backups")["items"]
        assert [hit["text"] for hit in hits if "duplicate" in str(hit["why"])] == []
        assert (len(hits), space.get_stats()["duplicates"]) == (len(states), 0)


def test_everyday_questions_get_their_answer_first(model, tmp_path):
    with opened(tmp_path) as space:
        settled(space)
        homes = [claim("Mira", "lives_in", city, year) for city, year in (("Oslo", "2020"), ("Lima", "2024"))]
        space.say(*homes, claim("Jonas", "works_at", "Helix", "2019"))
        said = [
            f"The staging database runs on the old cluster and backups are {state}" for state in ("enabled", "disabled")
        ]
        space.add_memories(
            memories=[{"text": text} for text in (*said, "Jonas is vegetarian.", "The staging site is slow.")],
            interpret=False,
        )
        assert first(space, "Where did Mira live in 2021?", types=["knowledge"]) == ["Mira lives in Oslo"]
        assert first(space, "What does Jonas eat?") == ["Jonas is vegetarian."]
        assert {hit["text"] for hit in space.recall(query="staging backups", limit=2)["items"]} == set(said)
