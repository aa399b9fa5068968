"""The MCP server, the same on both transports. A transport supplies the way to perform an operation."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

import mcp_types as types
import orjson
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from kg import __version__
from kg.contract import ROUTES
from kg.errors import Invalid, KgError

from .guidance import INSTRUCTIONS, PROMPTS
from .replies import Json, refusal
from .tools import TOOLS, described

Context = ServerRequestContext[Any, Any]
Perform = Callable[[Context, str, Json], Awaitable[Json]]
_RESOURCES = {
    "erstwhile://pack": ("pack", "What is pinned, important and recent, as Markdown", "build_context"),
    "erstwhile://identity": ("identity", "The persona and communication style", "get_identity"),
}


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)


def build(transport: Perform) -> Server[Any]:
    async def perform(context: Context, operation: str, fields: Json) -> Json:
        if "actor" in ROUTES[operation].request.model_fields and (client := context.session.client_params):
            fields = fields | {"actor": client.client_info.name.strip()[:200] or None}
        try:
            return await transport(context, operation, fields)
        except KgError as error:
            if error.code != "space_not_found":
                raise
        # The space is part of the set-up and not the agent's to misspell, so any first call may make it.
        await transport(context, "put_space", {})
        return await transport(context, operation, fields)

    async def call_tool(context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        if (tool := TOOLS.get(call.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"there is no tool {call.name!r}")
        try:
            if unknown := [name for name in call.arguments or () if name not in tool.fields.split()]:
                raise Invalid(unknown[0], f"is not known here; use {tool.fields.replace(' ', ', ')}")
            given = {name: value for name, value in (call.arguments or {}).items() if value is not None}
            shown = tool.show(
                await perform(context, tool.operation, ({"limit": tool.limit} if tool.limit else {}) | given)
            )
        except KgError as error:
            return types.CallToolResult(content=[_text(refusal(error))], is_error=True)
        return types.CallToolResult(content=[_text(orjson.dumps(shown).decode())], structured_content=shown)

    async def read_resource(context: Context, asked: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        if (uri := str(asked.uri)) not in _RESOURCES:
            raise MCPError(types.INVALID_PARAMS, f"there is no resource {uri!r}")
        try:
            reply = await perform(context, _RESOURCES[uri][2], {})
        except KgError as error:
            raise MCPError(types.INTERNAL_ERROR, refusal(error)) from None
        text = (reply.get("memory") or reply).get("text", "")
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=uri, mime_type="text/markdown", text=text)]
        )

    return Server(
        "erstwhile",
        version=__version__,
        instructions=INSTRUCTIONS,
        get_tool_input_schema=lambda name: next((each.input_schema for each in described() if each.name == name), None),
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
        on_list_resources=_list_resources,
        on_read_resource=read_resource,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


async def _list_tools(context: Context, _: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=described())


async def _list_resources(context: Context, _: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(
        resources=[
            types.Resource(uri=uri, name=name, description=about, mime_type="text/markdown")
            for uri, (name, about, _) in _RESOURCES.items()
        ]
    )


async def _list_prompts(context: Context, _: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(
        prompts=[
            types.Prompt(
                name=name,
                description=prompt.description,
                arguments=[types.PromptArgument(name=prompt.argument, required=True)] if prompt.argument else [],
            )
            for name, prompt in PROMPTS.items()
        ]
    )


async def _get_prompt(context: Context, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
    if (prompt := PROMPTS.get(asked.name)) is None:
        raise MCPError(types.INVALID_PARAMS, f"there is no prompt {asked.name!r}")
    text = prompt.text
    if prompt.argument:
        if not (given := (asked.arguments or {}).get(prompt.argument)):
            raise MCPError(types.INVALID_PARAMS, f"{prompt.argument} is required")
        text += f"\n\n{prompt.argument.capitalize()}: {json.dumps(given, ensure_ascii=False)}"
    return types.GetPromptResult(
        description=prompt.description, messages=[types.PromptMessage(role="user", content=_text(text))]
    )
