"""The analysts' kit: the queries of `cypher/kit`, their style, and a Neo4j Browser guide made from them.

None of it holds data, so it is served without a key.
"""

import json
import re
from functools import cache
from html import escape
from importlib import resources
from typing import Any, TypedDict

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import Response

# Browser fetches the style and the guide from an origin of its own, with headers that need a preflight.
_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}
_QUERY_FILE = re.compile(r"// (?P<title>.+)\n(?P<about>(?://.*\n)*):param (?P<parameters>\{.*\});\n(?P<query>(?s:.+))")


class Query(TypedDict):
    name: str
    title: str
    about: str
    parameters: dict[str, Any]
    query: str


def _text(name: str) -> str:
    return resources.files("kg_cypher").joinpath(f"kit/{name}").read_text(encoding="utf-8")


def _query(name: str) -> Query:
    parts = _QUERY_FILE.fullmatch(_text(f"{name}.cypher"))
    if not parts:
        raise ValueError(f"cypher/kit/{name}.cypher needs a title comment, one `:param {{...}};` line, and a query")
    return Query(
        name=name,
        title=parts["title"],
        about=" ".join(line.removeprefix("//").strip() for line in parts["about"].splitlines()),
        # A Cypher map of literals is JSON but for the quotes round its keys.
        parameters=json.loads(re.sub(r"(?:(?<=\{)|(?<=, ))(\w+)(?=: )", r'"\1"', parts["parameters"])),
        # Browser heads a result with the first line of its query.
        query=f"// {parts['title']}\n{parts['query'].strip()}",
    )


@cache
def queries() -> list[Query]:
    names = sorted(file.name for file in resources.files("kg_cypher").joinpath("kit").iterdir())
    return [_query(name.removesuffix(".cypher")) for name in names if name.endswith(".cypher")]


def param_line(parameters: dict[str, Any]) -> str:
    # On its own, Browser refuses it with a semicolon.
    return ":param {" + ", ".join(f"{name}: {json.dumps(value)}" for name, value in parameters.items()) + "}"


def _slide(title: str, about: str, body: str) -> str:
    return (
        f'<slide class="row-fluid"><div class="col-sm-3"><h3>{escape(title)}</h3><p>{escape(about)}</p></div>'
        f'<div class="col-sm-9">{body}</div></slide>'
    )


def _runnable(text: str) -> str:
    return f'<pre class="pre-scrollable code runnable">{escape(text)}</pre>'


def guide() -> str:
    """The parameters and the query are separate blocks, since Browser shows no result for a script of several."""
    contents = "".join(f"<li>{escape(each['title'])}</li>" for each in queries())
    welcome = _slide(
        "Erstwhile",
        "Each fact has a valid period, when it was true, and a recorded period, when it was believed. "
        "With the kit's style, a current fact is green, an ended one amber and a replaced one grey.",
        "<p>On each slide, click the parameters and run them, then the query. Times are ISO 8601, in UTC unless they "
        f"have an offset, and null means now.</p><ol>{contents}</ol>",
    )
    slides = (
        _slide(each["title"], each["about"], _runnable(param_line(each["parameters"])) + _runnable(each["query"]))
        for each in queries()
    )
    return (
        f'<article class="guide"><carousel class="deck container-fluid">{welcome}{"".join(slides)}</carousel></article>'
    )


def add_routes(app: FastAPI) -> None:
    def serve(name: str, media_type: str, content: str) -> None:
        def endpoint(request: Request) -> Response:
            return Response("" if request.method == "OPTIONS" else content, media_type=media_type, headers=_ANY_ORIGIN)

        app.add_route(f"/kit/{name}", endpoint, ["GET", "OPTIONS"])

    serve("style.grass", "text/plain", _text("style.grass"))
    serve("guide.html", "text/html", guide())
    serve("queries.json", "application/json", json.dumps(queries()))
