"""The verbs of curation: runs, single actions, undo and the health report."""

from argparse import Namespace

from kg.errors import Invalid

from . import output
from .connection import Connection, Json, segment
from .verbs import Answer, given, listed, write_fields


def _counted(run: Json) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in run["counts"].items()) or "nothing to do"


def _show_run(run: Json) -> None:
    rows = ([each["change"], each["action"], " ".join(each["ids"][:5]), each["reason"]] for each in run["actions"])
    output.table(["change", "action", "items", "reason"], rows)
    print(f"{'The dry run' if run['dry_run'] else 'The run'} {run['id']} is {run['state']}: {_counted(run)}.")
    for notice in filter(None, [run["error"], *run["notices"]]):
        output.note(notice)


def curate(connection: Connection, arguments: Namespace) -> Answer:
    if arguments.action:
        body = given(arguments, "action", "ids", "texts", "kind", "dry_run") | write_fields(arguments)
        return connection.call("POST", "/curation/actions", body), output.write_reply
    if arguments.texts or arguments.kind:
        raise Invalid("--action", "is needed with --text or --kind")
    body = given(arguments, "dry_run", "model", "everything", "most_actions", "most_tokens")
    run = connection.call("POST", "/curation/runs", body | {"ids": arguments.ids or None})
    while run["state"] == "running":
        run = connection.call("GET", f"/curation/runs/{run['id']}", wait=300)
    return run, _show_run


def runs(connection: Connection, arguments: Namespace) -> Answer:
    def show(items: list[Json]) -> None:
        rows = (
            [each["id"], output.when(each["created_at"]), each["state"], "dry" * each["dry_run"], _counted(each)]
            for each in items
        )
        output.table(["id", "started", "state", "note", "actions"], rows)

    if not arguments.id:
        if arguments.cancel:
            raise Invalid("--cancel", "needs the id of a run")
        return connection.listing("/curation/runs", 100), listed(show, "The curator has not run yet.")
    path = f"/curation/runs/{segment(arguments.id)}"
    run = connection.call("POST", f"{path}/cancellation") if arguments.cancel else connection.call("GET", path)
    return run, _show_run


def undo(connection: Connection, arguments: Namespace) -> Answer:
    def show(reply: Json) -> None:
        output.write_reply(reply)
        if reply["dependents"]:
            output.note(f"These later changes built on it: {', '.join(map(str, reply['dependents']))}.")
        if arguments.dry_run:
            output.note("This was a dry run; nothing was stored.")

    field = "change" if arguments.what.isdecimal() else "run" if arguments.what.startswith("j_") else "import_id"
    body = {field: arguments.what, "dry_run": arguments.dry_run} | write_fields(arguments)
    return connection.call("POST", "/undos", body), show


def reinforce(connection: Connection, arguments: Namespace) -> Answer:
    reply = connection.call("POST", "/reinforcements", {"ids": arguments.ids})
    return reply, lambda page: output.facts([each["item"] for each in page["items"]])


def stats(connection: Connection, arguments: Namespace) -> Answer:
    def show(reply: Json) -> None:
        figures = reply["counts"] | {name: each for name, each in reply.items() if isinstance(each, int)}
        rows = [
            [name.replace("_", " "), f"{count:,}", " ".join(reply["examples"].get(name, [])[:3])]
            for name, count in figures.items()
        ]
        test = reply["recall"]
        output.table(
            ["what", "count", "such as"],
            [*rows, ["found by recall", f"{test['found']} of {test['asked']}", " ".join(test["missed"][:3])]],
        )

    return connection.call("GET", "/stats"), show
