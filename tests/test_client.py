"""The Python client against a real server, and the same methods in process."""

import asyncio
import inspect
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from datetime import date
from urllib.parse import urlsplit

import pytest

import kg
from kg.operations import OPERATIONS
from kg.schemas.writes import NewKnowledge
from tests.support import ADMIN_KEY, NO_MODEL, claim, new_name


class Waiting:
    """An async client, called as if it were not."""

    def __init__(self, client, run):
        self._client, self._run = client, run

    def __getattr__(self, name):
        def call(**fields):
            reply = self._run(getattr(self._client, name)(**fields))
            return Waiting(reply, self._run) if name == "at" else reply

        return call


@pytest.fixture(params=["sync", "async", "in process"])
def client(request, embedded_server, tmp_path, monkeypatch):
    options = {"space": new_name(), "actor": "tester"}
    monkeypatch.setenv(*next(iter(NO_MODEL.items())))
    with asyncio.Runner() as runner:
        if request.param == "in process":
            made = kg.open(tmp_path, **options)
        elif request.param == "sync":
            made = kg.Client(embedded_server.url, ADMIN_KEY, **options)
        else:
            made = Waiting(kg.AsyncClient(embedded_server.url, ADMIN_KEY, **options), runner.run)
        yield made
        made.close()


def test_each_function_takes_and_gives_what_the_contract_says():
    for operation in OPERATIONS.values():
        hints = inspect.get_annotations(operation.function)
        assert (hints["request"], hints["return"]) == (operation.request, operation.reply), operation.name


def test_a_first_write_makes_the_space_and_replies_are_typed(client):
    with pytest.raises(kg.NotFound):
        client.find_knowledge()
    model = NewKnowledge(subject="AC/DC", predicate="lives_in", object="Łódź", valid_from="2020")
    client.add_knowledge(claims=[model, claim("AC/DC", "lives_in", "Lima", date(2024, 2, 3))])
    [fact] = client.find_knowledge(valid_at=date(2021, 1, 1)).items
    assert (fact.object, fact.valid_to.date()) == ("Łódź", date(2024, 2, 3))
    assert client.get_profile(entity="AC/DC").facts.items[0].object == "Lima"
    assert client.recall(query="Lima", types=["knowledge"]).items[0].subject == "AC/DC"
    assert client.find_changes().items[0].actor == "tester"
    assert "Łódź" in client.export_journal().text


def test_errors_are_typed(client):
    client.remember(text="First.")
    with pytest.raises(kg.Invalid) as refused:
        client.remember(text="x", valid_form="2020")
    assert refused.value.faults[0].field == "valid_form"
    with pytest.raises(kg.Clash) as clash:
        client.remember(text="x", if_seq=0)
    assert (clash.value.code, clash.value.extra) == ("space_changed", {"seq": 1})
    for fields in ({}, {"id": "x", "dept": 1}):
        with pytest.raises(kg.Invalid):
            client.get_lineage(**fields)


def test_a_frozen_view_never_changes_and_cannot_write(client):
    client.remember(text="Mira lives in Oslo.", valid_from="2020")
    view = client.at(valid_at=2023)
    client.remember(text="Mira lives in Lima.", valid_from="2022")
    assert [each.find_knowledge().items[0].object for each in (view, client)] == ["Oslo", "Lima"]
    assert "Lima" not in view.build_context(query="Mira").text
    with pytest.raises(kg.Forbidden):
        view.remember(text="x")


@contextmanager
def losing_the_first_reply(url):
    """A proxy that lets the first request reach the server, and hangs up when its reply comes."""
    listener, lost = socket.create_server(("127.0.0.1", 0)), []

    def pump(source, sink, is_reply):
        with suppress(OSError):
            while (chunk := source.recv(65536)) and (lost or not is_reply):
                sink.sendall(chunk)
            lost.append(is_reply)
            sink.shutdown(socket.SHUT_RDWR)
        source.close()

    def accept():
        with suppress(OSError):
            while near := listener.accept()[0]:
                far = socket.create_connection(("127.0.0.1", urlsplit(url).port))
                for ends in ((near, far, False), (far, near, True)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    with listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    assert lost[0]


def test_a_write_whose_reply_is_lost_is_retried_and_stored_once(embedded_server):
    name = embedded_server.space().space
    with losing_the_first_reply(embedded_server.url) as url, kg.Client(url, ADMIN_KEY, space=name) as client:
        assert client.remember(text="Once.").change.seq == client.get_space().seq == 1
    with (
        losing_the_first_reply(embedded_server.url) as url,
        kg.Client(url, ADMIN_KEY) as client,
        pytest.raises(kg.Unavailable),
    ):
        client.create_key(role="reader", spaces=[name])


def test_importing_the_client_loads_no_store_or_model():
    script = "import sys; from kg import Client; print(*{'jpype', 'numpy', 'fastapi', 'kg.engine'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_a_type_checker_knows_the_methods(tmp_path):
    (tmp_path / "use.py").write_text(
        "import kg\n"
        "count: int = kg.Client().recall(query='x').items\n"
        "kg.Client().recall(qeury='x')\n"
        "kg.AsyncClient().recall(query='x').items\n"
        "async def fine() -> int:\n"
        "    return (await kg.AsyncClient().remember(text='x')).change.seq\n"
    )
    found = subprocess.run([sys.executable, "-m", "mypy", tmp_path / "use.py"], capture_output=True, text=True).stdout
    assert {line.split(":")[1] for line in found.splitlines() if ": error" in line} == {"2", "3", "4"}
