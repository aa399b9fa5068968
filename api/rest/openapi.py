"""The OpenAPI document, from the operations' own models."""

import inspect
import re
from typing import Any

from pydantic.json_schema import JsonSchemaMode, models_json_schema

from kg import __version__
from kg.operations import OPERATIONS, Operation
from kg.schemas.audit import Document

from . import problems
from .routes import IDEMPOTENCY_HEADER, takes_body

Schema = dict[str, Any]
_INTRODUCTION = """\
Bitemporal memory for agents. Every read takes two times: `valid_at`, for what was true then, and `known_at`,
for what was believed then. Nothing is deleted: a contradiction closes the old period.

To try it, press **Authorize** and paste a key. Then create a space with `PUT /v1/spaces/{space}`,
write with `POST …/knowledge`, and ask with `GET …/knowledge`.
"""
_ERRORS = {
    "401": "No key, or one that is unknown, expired or revoked.",
    "403": "The key's role is too low, or it is not for this space.",
    "404": "No such space, id or entity.",
    "409": "The space has changed, or an idempotency key or event id was used for something else.",
    "413": "The body is too large.",
    "422": "A field is wrong or unknown. `errors` names each one.",
    "429": "The key has made too many requests. `Retry-After` says how long to wait.",
    "503": "The store cannot be reached. A retry may help.",
}


def document() -> Schema:
    models: list[tuple[Any, JsonSchemaMode]] = [(problems.Problem, "serialization")]
    for operation in OPERATIONS.values():
        models += [(operation.request, "validation"), (operation.reply, "serialization")]
    references, definitions = models_json_schema(models, ref_template="#/components/schemas/{model}")
    problem = {problems.MEDIA_TYPE: {"schema": references[problems.Problem, "serialization"]}}
    paths: dict[str, Schema] = {}
    for operation in OPERATIONS.values():
        request = definitions["$defs"][references[operation.request, "validation"]["$ref"].rpartition("/")[2]]
        reply = {"application/json": {"schema": references[operation.reply, "serialization"]}}
        if issubclass(operation.reply, Document):
            reply = {"*/*": {"schema": {"type": "string"}}}
        paths.setdefault(operation.path, {})[operation.method.lower()] = _describe(operation, request) | {
            "responses": {"200": {"description": "Done.", "content": reply}}
            | {
                status: {"description": meaning, "content": problem}
                for status, meaning in _ERRORS.items()
                if takes_body(operation) or status not in ("409", "413")
            }
        }
    paths["/healthz"] = {
        "get": {
            "tags": ["Health"],
            "summary": "Is it ready?",
            "security": [],
            "responses": {"200": {"description": "Yes."}},
        }
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Erstwhile", "version": __version__, "description": _INTRODUCTION},
        "paths": paths,
        "security": [{"key": []}],
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe(operation: Operation, request: Schema) -> Schema:
    summary, _, more = (inspect.getdoc(operation.function) or "").partition("\n\n")
    in_path = re.findall(r"{(\w+)}", operation.path)
    fields = {name: field for name, field in request["properties"].items() if name not in in_path}
    required = [name for name in request.get("required", ()) if name not in in_path]
    parameters: list[Schema] = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in in_path
    ]
    described: Schema = {
        "tags": [operation.group],
        "operationId": operation.name,
        "summary": summary,
        "description": "\n\n".join(
            filter(None, [more, request.get("description"), f"Needs the role `{operation.role}`."])
        ),
        "parameters": parameters,
    }
    if not takes_body(operation):
        parameters += [
            {
                "name": name,
                "in": "query",
                "required": name in required,
                "description": field.get("description", ""),
                # An optional parameter is left out, never null.
                "schema": field["anyOf"][0] if "anyOf" in field else field,
            }
            for name, field in fields.items()
        ]
        return described
    if "idempotency_key" in fields:
        about = fields["idempotency_key"]["description"]
        parameters.append(
            {"name": IDEMPOTENCY_HEADER, "in": "header", "description": about, "schema": {"type": "string"}}
        )
    # Only what is required, so that the page's example runs as it is.
    example = {name: fields[name].get("examples", fields[name].get("enum", [f"<{name}>"]))[0] for name in required}
    body = {"schema": request | {"properties": fields, "required": required}, "example": example}
    return described | {"requestBody": {"required": True, "content": {"application/json": body}}}
