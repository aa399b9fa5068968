"""The verbs that call a server. Each asks, and returns the reply with the way to show it to a person."""

import json
import os
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from kg.errors import Invalid, KgError, NotFound
from kg.names import literal

from . import lineage_tree, output
from .connection import Connection, Json, segment

Answer = tuple[Json, Callable[[Json], None]]


def given(arguments: Namespace, *names: str) -> Json:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def write_fields(arguments: Namespace) -> Json:
    actor = {"actor": os.environ["KG_ACTOR"]} if os.environ.get("KG_ACTOR") else {}
    return actor | given(arguments, "actor", "reason")


def _write(connection: Connection, arguments: Namespace, method: str, path: str, **body: Any) -> Answer:
    return connection.call(method, path, body | write_fields(arguments)), output.write_reply


def add(connection: Connection, arguments: Namespace) -> Answer:
    item = given(arguments, "mode", "valid_from", "valid_to", "kind", "tags", "confidence", "sources", "supersedes")
    first, *rest = arguments.words
    if len(rest) > 2:
        raise Invalid(
            "words", 'give SUBJECT PREDICATE OBJECT, or one "text of a memory"; put quotes around a name with spaces'
        )
    connection.ensure_space()
    item |= given(arguments, "topic", "cardinality", "author")
    if arguments.value is not None:
        item["value"] = literal(arguments.value)
    if not rest:
        return _write(connection, arguments, "POST", "/memories", memories=[item | {"text": first}])
    claim = item | dict(zip(("subject", "predicate", "object"), arguments.words, strict=False))
    return _write(connection, arguments, "POST", "/knowledge", claims=[claim])


def tell(connection: Connection, arguments: Namespace) -> Answer:
    connection.ensure_space()
    event = given(arguments, "text", "author", "role", "session", "occurred_at")
    return _write(connection, arguments, "POST", "/events", events=[event])


def resolve(connection: Connection, arguments: Namespace) -> Answer:
    return _write(connection, arguments, "POST", "/resolutions", ids=arguments.ids, keep=arguments.keep)


def approve(connection: Connection, arguments: Namespace) -> Answer:
    return _write(connection, arguments, "POST", "/approvals", ids=arguments.ids)


def reject(connection: Connection, arguments: Namespace) -> Answer:
    return _write(connection, arguments, "POST", "/rejections", ids=arguments.ids)


def held(connection: Connection, arguments: Namespace) -> Answer:
    return connection.listing("/held", arguments.limit), listed(output.claims, "Nothing waits for review.")


def conflicts(connection: Connection, arguments: Namespace) -> Answer:
    def show(items: list[Json]) -> None:
        rows = (
            [each["id"], each["kind"], each["subject"], each["predicate"], " ".join(each["claims"])] for each in items
        )
        output.table(["id", "kind", "subject", "predicate", "claims"], rows)

    return connection.listing("/conflicts", arguments.limit), listed(show, "No conflict is open.")


def extract(connection: Connection, arguments: Namespace) -> Answer:
    body = given(arguments, "session", "wait") | {"ids": arguments.ids or None}
    return connection.call("POST", "/extractions", body), listed(output.jobs, "No events are waiting.")


def jobs(connection: Connection, arguments: Namespace) -> Answer:
    if arguments.retry:
        return connection.call("POST", f"/jobs/{segment(arguments.retry)}/retry", {}), lambda job: output.jobs([job])
    return connection.listing("/jobs", arguments.limit, state=arguments.state), listed(
        output.jobs, "There are no jobs."
    )


def retract(connection: Connection, arguments: Namespace) -> Answer:
    return _write(connection, arguments, "POST", "/retractions", ids=arguments.ids)


def declare(connection: Connection, arguments: Namespace) -> Answer:
    connection.ensure_space()
    path = f"/predicates/{segment(arguments.predicate)}"
    return _write(connection, arguments, "PUT", path, cardinality=arguments.cardinality)


def _times(arguments: Namespace) -> Json:
    return given(arguments, "valid_at", "known_at")


def _filters(arguments: Namespace) -> Json:
    return _times(arguments) | given(arguments, "subject", "predicate", "object", "topic", "kind", "tag")


def listed(show: Callable[[list[Json]], None], when_empty: str) -> Callable[[Json], None]:
    def show_page(page: Json) -> None:
        show(page["items"])
        if not page["items"]:
            output.note(when_empty.format(**{name: output.when(page.get(name)) for name in ("valid_at", "known_at")}))
        if page.get("next"):
            output.note(f"These are the first {len(page['items']):,}; --limit raises that.")

    return show_page


def asof(connection: Connection, arguments: Namespace) -> Answer:
    path = "/memories" if arguments.memories or arguments.topic else "/knowledge"
    filters = _filters(arguments)
    if path == "/memories" and "subject" in filters:
        filters["entity"] = filters.pop("subject")
    reply = connection.listing(path, arguments.limit, **filters)
    return reply, listed(output.facts, "Nothing held at {valid_at}, as known at {known_at}.")


def _versions(connection: Connection, arguments: Namespace, path: str, **more: Any) -> Json:
    kind = "memory" if arguments.memories else None
    return connection.listing(path, arguments.limit, type=kind, **_filters(arguments), **more)


def timeline(connection: Connection, arguments: Namespace) -> Answer:
    return _versions(connection, arguments, "/timeline"), listed(output.facts, "Nothing was known at {known_at}.")


def history(connection: Connection, arguments: Namespace) -> Answer:
    def show(items: list[Json]) -> None:
        output.facts(sorted(items, key=lambda item: item["id"]), recorded=True)

    return _versions(connection, arguments, "/history"), listed(show, "Nothing was recorded by {known_at}.")


def diff(connection: Connection, arguments: Namespace) -> Answer:
    since = given(arguments, "from_valid_at", "from_known_at")
    if not since:
        raise Invalid("--from-valid-at", "give this or --from-known-at, to say what to compare with")
    causes = {"world": "the world changed", "record": "the record changed"}

    def show(items: list[Json]) -> None:
        rows = (
            [
                causes[each["cause"]],
                each["change"],
                output.words(each["item"]),
                each["item"]["period"],
                each["item"]["id"],
            ]
            for each in sorted(
                items, key=lambda each: (each["cause"], each["item"].get("subject", ""), each["item"]["valid_from"])
            )
        )
        output.table(["cause", "change", "fact", "valid", "id"], rows)

    return _versions(connection, arguments, "/diff", **since), listed(show, "Nothing differs.")


def show(connection: Connection, arguments: Namespace) -> Answer:
    try:
        found = connection.call("GET", f"/items/{segment(arguments.what)}", **_times(arguments))
        if found["item"]["type"] != "entity":
            return found, _show_item
    except KgError as error:
        if error.code not in ("not_found", "invalid_request"):
            raise
    return connection.call("GET", f"/entities/{segment(arguments.what)}", **_times(arguments)), _show_profile


def _show_fields(item: Json) -> None:
    shown = {name: value for name, value in item.items() if value not in (None, [], {}) and "precision" not in name}
    rows = (
        [name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)]
        for name, value in shown.items()
    )
    output.table(["field", "value"], rows)


def _show_item(found: Json) -> None:
    _show_fields(found["item"] | {"holds": found["holds"]})
    if found["versions"]:
        print("\nIt supports:")
        output.facts(found["versions"])


def _show_profile(profile: Json) -> None:
    _show_fields(
        {name: profile["entity"][name] for name in ("id", "name", "kind", "aliases", "keys", "period", "members")}
    )
    for name in ("facts", "references", "memories", "events"):
        if items := profile[name]["items"]:
            print(f"\n{name.capitalize()}" + (f" (the first {len(items)}):" if profile[name]["next"] else ":"))
            if name == "events":
                rows = ([output.when(each["occurred_at"]), each["author"], each["text"], each["id"]] for each in items)
                output.table(["occurred", "author", "text", "id"], rows)
            else:
                output.facts(items)


def lineage(connection: Connection, arguments: Namespace) -> Answer:
    times, item_id = _times(arguments), arguments.what
    if arguments.predicate:
        slot = {"subject": arguments.what, "predicate": arguments.predicate}
        held = connection.listing("/knowledge", 20, **slot, **times)["items"]
        if not held:
            raise NotFound(f"no fact of {arguments.what} {arguments.predicate} held then; see `kg timeline`")
        if len(held) > 1:
            choices = ", ".join(f"{item['id']} ({output.value_of(item)})" for item in held)
            raise Invalid("predicate", f"several values held then; give the id of one: {choices}")
        item_id = held[0]["id"]
    direction = "derived" if arguments.derived else "sources"
    pages = list(
        connection.pages(f"/lineage/{segment(item_id)}", None, direction=direction, depth=arguments.depth, **times)
    )
    joined = {name: [each for page in pages for each in page[name]] for name in ("nodes", "edges", "changes")}

    def show_tree(reply: Json) -> None:
        print("\n".join(lineage_tree.lines(reply, direction)))
        if reply["truncated"]:
            output.note("There is more; raise --depth, or start from a node further down.")

    return pages[-1] | joined, show_tree


def _ask(connection: Connection, arguments: Namespace, path: str, *names: str, **more: Any) -> Json:
    fields = given(arguments, "preset", "mode", "reference_time", *names) | _times(arguments) | write_fields(arguments)
    reply = connection.call("POST", path, fields | more | {"query": " ".join(arguments.query)})
    for notice in () if arguments.json else reply["notices"]:
        output.note(notice)
    return reply


def recall(connection: Connection, arguments: Namespace) -> Answer:
    names = ("limit", "types", "tags", "kind", "session", "min_confidence", "include_closed", "rerank", "also")

    def show(reply: Json) -> None:
        rows = []
        for hit in reply["items"]:
            notes = [hit["status"] != "current" and hit["status"], output.flags(hit), hit["space"]]
            said = f"{hit['author']}: {hit['text']}" if hit["author"] else hit["text"]
            rows.append(
                [f"{hit['score']:.2f}", hit["type"], said, hit["when"], ", ".join(filter(None, notes)), hit["id"]]
            )
        output.table(["score", "type", "text", "when", "note", "id"], rows)
        if not reply["answerable"]:
            output.note("Nothing stored seems to answer this.")

    return _ask(connection, arguments, "/recall", *names, compact=not arguments.json), show


def context(connection: Connection, arguments: Namespace) -> Answer:
    return _ask(connection, arguments, "/context", "max_tokens"), lambda pack: print(pack["text"], end="")


def spaces(connection: Connection, arguments: Namespace) -> Answer:
    def show(items: list[Json]) -> None:
        rows = ([each["name"], str(each["seq"]), output.when(each["recorded_at"]), each["time_zone"]] for each in items)
        output.table(["space", "changes", "last change", "time zone"], rows)

    if arguments.action == "create":
        made = connection.call("PUT", f"/v1/spaces/{segment(arguments.name)}", given(arguments, "time_zone"))
        return made, lambda space: show([space])
    return connection.listing("/v1/spaces", None), listed(show, "There are no spaces yet.")


def keys(connection: Connection, arguments: Namespace) -> Answer:
    def show(items: list[Json]) -> None:
        rows = (
            [
                key["id"],
                key["name"],
                key["role"],
                ", ".join(key["spaces"] or ["(all)"]),
                *map(output.when, (key["expires_at"], key["revoked_at"])),
            ]
            for key in items
        )
        output.table(["id", "name", "role", "spaces", "expires", "revoked"], rows)

    def show_one(key: Json) -> None:
        show([key])
        if "secret" in key:
            print(f"\nIts secret, which is not shown again:\n{key['secret']}")

    if arguments.action == "create":
        scope = {"all_spaces": True} if arguments.all_spaces else {"spaces": [connection.space, *arguments.also]}
        return connection.call("POST", "/v1/keys", scope | given(arguments, "role", "name", "expires_at")), show_one
    if arguments.action == "rotate":
        return connection.call(
            "POST", f"/v1/keys/{segment(arguments.id)}/rotation", given(arguments, "grace_seconds")
        ), show_one
    if arguments.action == "revoke":
        return connection.call("DELETE", f"/v1/keys/{segment(arguments.id)}"), show_one
    return connection.listing("/v1/keys", None), listed(show, "There are no keys but the admin key.")
