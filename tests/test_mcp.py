"""The MCP SDK's own client, on both transports."""

import json
import os
import signal
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import Implementation

import kg
from kg.client.folder import DataFolder
from kg_api.mcp.tools import TOOLS
from tests.support import ADMIN_KEY, KG, claim, clean_environment, new_name, until

pytestmark = pytest.mark.anyio


def editor(transport, name="editor", **more):
    return Client(transport, client_info=Implementation(name=name, version="1"), **more)


def over_stdio(**settings):
    return StdioServerParameters(command=KG, args=["mcp"], env=clean_environment(**settings))


@asynccontextmanager
async def over_http(server, space, key, **more):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, trust_env=False, timeout=60) as http,
        editor(streamable_http_client(f"{server.url}/mcp?space={space}", http_client=http), **more) as client,
    ):
        yield client


def connected(transport, server, space, key=ADMIN_KEY, **more):
    if transport == "http":
        return over_http(server, space, key, **more)
    # As on a Western Windows console.
    encoding = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}
    return editor(over_stdio(KG_URL=server.url, KG_KEY=key, KG_SPACE=space, **encoding), **more)


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def texts(items):
    return [item["text"] for item in items]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_every_tool_resource_and_prompt(embedded_server, transport, mode):
    space = new_name()

    async with connected(transport, embedded_server, space, mode=mode) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
        session = (await use(client, "session_start"))["session"]
        odd = await use(client, "remember", text="Łódź 東京", valid_from="2020", valid_to="2021")
        assert [(each["text"], each["when"]) for each in odd["opened"]] == [("Łódź 東京", "2020 to 2021")]
        assert texts((await use(client, "recall", query="Łódź", valid_at="2020-06"))["items"]) == ["Łódź 東京"]
        assert "valid_to" in await refusal(client, "remember", text="x", valid_until="2021")
        assert "2021-03" in await refusal(client, "recall", query="x", valid_at="springish")

        await use(client, "remember", text="Mira lives in Oslo.", valid_from="2020")
        moved = await use(client, "remember", text="A new home.", claims=[claim("Mira", "lives_in", "Lime", "2024")])
        assert "Mira lives in Oslo" in texts(moved["closed"])
        await use(client, "correct", id=moved["ids"][1], object="Lima")
        assert texts((await use(client, "as_of", subject="Mira", valid_at="2021"))["items"]) == ["Mira lives in Oslo"]
        oslo, lima = (await use(client, "timeline", subject="Mira"))["items"]
        assert (await use(client, "explore", entity="Lima"))["items"] == [lima]
        assert "by editor" in str(await use(client, "why", id=oslo["id"]))
        assert "Lima" in (await use(client, "context", query="Mira"))["text"]

        await use(client, "link", source=odd["ids"][0], name="causes", target=moved["ids"][0])
        assert "causes" in texts((await use(client, "links", id=odd["ids"][0]))["items"])[0]
        rivals = await use(client, "remember", text="Posts.", claims=[claim("Bo", "guards", each) for each in "AB"])
        await use(client, "resolve", ids=[rivals["conflicts"][0]["id"]], keep="both")
        assert texts((await use(client, "retract", ids=rivals["ids"][1:2]))["closed"]) == ["Bo guards A"]
        assert texts((await use(client, "end", ids=rivals["ids"][2:]))["closed"]) == ["Bo guards B"]
        await use(client, "session_end", session=session, handoff="Next: the visa.")

    embedded_server.space(space).put("/identity", json={"persona": "You are Ada."})
    async with connected(transport, embedded_server, space, mode=mode) as client:
        assert (await use(client, "session_start"))["handoff"]["text"] == "Next: the visa."
        for resource in (await client.list_resources()).resources:
            assert "You are Ada." in (await client.read_resource(resource.uri)).contents[0].text
        assert [each.name for each in (await client.list_prompts()).prompts] == ["onboarding", "audit", "handoff"]
        assert "Mira's home" in (await client.get_prompt("audit", {"belief": "Mira's home"})).messages[0].content.text


async def test_three_editors_with_no_set_up_write_at_once_and_outlive_their_server(tmp_path):
    folder = DataFolder(tmp_path)

    async def work(name):
        async with editor(over_stdio(KG_DATA=str(tmp_path)), name) as client:
            for n in range(15):
                await use(client, "remember", text=f"{name} {n}", topic=f"{name} {n}")
                if (name, n) == ("a", 5):
                    os.kill(folder.running().pid, signal.SIGKILL)

    try:
        async with anyio.create_task_group() as tasks:
            for name in "abc":
                tasks.start_soon(work, name)
        with kg.Client(data=tmp_path) as client:
            assert sorted(each.actor for each in client.find_changes().items) == sorted("abc" * 15)
            assert len(client.find_memories().items) == 45
    finally:
        if running := folder.running():
            os.kill(running.pid, signal.SIGTERM)
            until(lambda: not folder.is_served())
