"""Any OpenAI-compatible endpoint, through graphiti-core's client, with that client's traps closed.

It reports no tokens, raises on a bare list, logs what the endpoint says, and sleeps for minutes between retries of its
own. So it is given a transport that counts, repairs, and raises only errors of ours, which it does not retry.
"""

import asyncio
import json
import logging
import os
import re
import threading
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError

from kg.tokens import count_tokens

Answer = TypeVar("Answer", bound=BaseModel)
# Told of every call, with its input and output tokens.
Meter = Callable[[int, int], None]
_MOST_OUTPUT_TOKENS = 4096
_THOUGHTS = re.compile(r"\A.*</(?:think|thinking|reasoning|thought)>", re.DOTALL | re.IGNORECASE)
_MOST_STARTS = 20
_importing = threading.Lock()


class ModelFailure(Exception):
    """Its message never holds the text that was sent or received."""

    def __init__(self, message: str, *, final: bool = False) -> None:
        super().__init__(message)
        self.final = final


class _Malformed(ModelFailure):
    pass


@cache
def _graphiti() -> SimpleNamespace:
    # On import it would read a .env file from the working folder into this process.
    os.environ["PYTHON_DOTENV_DISABLED"], os.environ["GRAPHITI_TELEMETRY_ENABLED"] = "1", "false"
    from graphiti_core.llm_client.config import LLMConfig
    from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient
    from graphiti_core.prompts.models import Message

    logging.getLogger("graphiti_core.llm_client").setLevel(logging.CRITICAL)
    return SimpleNamespace(config=LLMConfig, client=OpenAIGenericClient, message=Message)


def repaired(content: str, schema: type[BaseModel]) -> dict[str, Any]:
    """The answer within a reply that may have reasoning, fences or chatter around it, or be a bare list."""
    text, fields = _THOUGHTS.sub("", content), list(schema.model_fields)
    position = 0
    for _ in range(_MOST_STARTS):
        if not (start := re.compile(r"[{\[]").search(text, position)):
            break
        try:
            found, position = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            if re.match(r'[{\[]\s*["{]', text[start.start() :]):
                break  # JSON that was cut short. A part of it must not pass for the whole.
            position = start.end()
            continue
        if isinstance(found, list) and all(isinstance(each, dict) for each in found):
            return {fields[0]: found}
        # Some models fill in the schema rather than follow it.
        for answer in (found, found.get("properties")) if isinstance(found, dict) else ():
            if isinstance(answer, dict) and any(isinstance(answer.get(field), list) for field in fields):
                return answer
    raise _Malformed("the model's reply was not the JSON that was asked for")


class LanguageModel:
    def __init__(self, url: str, name: str, key: str, timeout: float) -> None:
        self._url, self.name, self._key, self._timeout = url, name, key, timeout
        # What this endpoint has refused, of "response_format", "temperature" and "max_tokens".
        self._refused: set[str] = set()
        self._here = threading.local()

    def ask(self, instructions: str, material: str, schema: type[Answer], meter: Meter) -> Answer:
        with _importing:
            _graphiti()
        (runner, endpoint), tries = self._line(), 2
        while True:
            refused = len(self._refused)
            try:
                return schema.model_validate(runner.run(self._ask(endpoint, instructions, material, schema, meter)))
            except (_Malformed, ValidationError):
                if not (tries := tries - 1):
                    raise ModelFailure("the model's reply was not the JSON that was asked for") from None
                instructions += "\nAnswer with one JSON object of data, and not with the schema."
            except ModelFailure:
                if len(self._refused) == refused:
                    raise

    def _line(self) -> tuple[asyncio.Runner, Any]:
        """Each thread keeps its own loop and client, since a new client takes 25 ms to read its certificates."""
        if not hasattr(self._here, "line"):
            import openai

            # A key is always passed, so that OPENAI_API_KEY never goes to an endpoint that it was not meant for.
            client = openai.AsyncOpenAI(
                base_url=self._url, api_key=self._key or "none", max_retries=0, timeout=self._timeout
            )
            self._here.line = asyncio.Runner(), client
        return cast(tuple[asyncio.Runner, Any], self._here.line)

    def hang_up(self) -> None:
        """For a thread that will ask no more."""
        if line := vars(self._here).pop("line", None):
            with line[0] as runner:
                runner.run(line[1].close())

    async def _ask(self, endpoint: Any, instructions: str, material: str, schema: type[BaseModel], meter: Meter) -> Any:
        async def create(**request: Any) -> Any:
            return await self._complete(endpoint, request, schema, meter)

        graphiti = _graphiti()
        client = graphiti.client(
            config=graphiti.config(model=self.name, temperature=0),
            client=SimpleNamespace(chat=SimpleNamespace(completions=SimpleNamespace(create=create))),
            max_tokens=_MOST_OUTPUT_TOKENS,
            structured_output_mode="json_object" if "response_format" in self._refused else "json_schema",
        )
        messages = [
            graphiti.message(role="system", content=instructions),
            graphiti.message(role="user", content=material),
        ]
        return await client.generate_response(messages=messages, response_model=schema)

    async def _complete(self, endpoint: Any, request: dict[str, Any], schema: type[BaseModel], meter: Meter) -> Any:
        import openai

        if "temperature" in self._refused:
            del request["temperature"]
        if "max_tokens" in self._refused:
            # Models that reason count their thoughts too.
            request["max_completion_tokens"] = 4 * request.pop("max_tokens")
        try:
            reply = await asyncio.wait_for(endpoint.chat.completions.create(**request), self._timeout)
            choice = reply.choices[0]
            content = choice.message.content or ""
        except openai.APIStatusError as error:
            meter(0, 0)
            status = error.status_code
            if status in (400, 422):
                said = str(error).replace("json_schema", "response_format")
                self._refused.update(name for name in ("response_format", "temperature") if name in said)
                self._refused.update(["max_tokens"] * ("max_completion_tokens" in said))
            hint = {
                401: "; check KG_LLM_KEY",
                403: "; check KG_LLM_KEY",
                404: "; check KG_LLM_URL and KG_LLM_MODEL",
            }.get(status, "")
            raise ModelFailure(f"the model's endpoint answered {status}{hint}", final=bool(hint)) from None
        except (openai.APITimeoutError, TimeoutError):
            meter(0, 0)
            raise ModelFailure(f"the model did not answer within {self._timeout:g} s (KG_LLM_TIMEOUT)") from None
        except openai.APIConnectionError:
            raise ModelFailure("the model's endpoint cannot be reached") from None
        except (openai.OpenAIError, ValueError, AttributeError, LookupError, TypeError):
            meter(0, 0)
            raise ModelFailure("the endpoint's reply was not a chat completion") from None
        usage = reply.usage
        sent = getattr(usage, "prompt_tokens", 0) or sum(count_tokens(each["content"]) for each in request["messages"])
        meter(sent, getattr(usage, "completion_tokens", 0) or count_tokens(content))
        if choice.finish_reason == "length":
            raise ModelFailure("the model's reply was cut short")
        choice.message.content = json.dumps(repaired(content, schema))
        return reply
