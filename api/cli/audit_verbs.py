"""The verbs of an audit: the journal, reports, verification and erasure."""

import sys
from argparse import Namespace

from . import output
from .connection import Connection, Json, console_link, segment
from .verbs import Answer, given, listed, write_fields


def console(connection: Connection, arguments: Namespace) -> Answer:
    code = connection.call("POST", "/console/codes")["code"]
    return {"link": console_link(connection.address.url, code)}, lambda reply: print(reply["link"])


def _document(connection: Connection, path: str, query: Json) -> Answer:
    def show(reply: Json) -> None:
        # The file says that it is UTF-8, whatever the terminal is.
        sys.stdout.buffer.write(reply["text"].encode())

    return {"text": connection.send("GET", path, **query).content.decode()}, show


def journal(connection: Connection, arguments: Namespace) -> Answer:
    filters = given(arguments, "since", "until", "entity", "cause") | {"actor": arguments.by}
    if arguments.csv:
        return _document(connection, "/exports/journal", filters)

    def row(change: Json) -> list[object]:
        did = ", ".join(f"{len(change[name])} {name}" for name in ("opened", "closed", "retracted") if change[name])
        who, causes = change["actor"] or change["key"], " ".join(change["causes"])
        return [
            change["seq"],
            output.when(change["recorded_at"]),
            change["operation"],
            who,
            causes,
            did,
            change["reason"],
        ]

    def show(items: list[Json]) -> None:
        output.table(["seq", "recorded", "operation", "by", "cause", "effect", "reason"], map(row, items))

    return connection.listing("/changes", arguments.limit, order="newest", **filters), listed(
        show, "No change matches."
    )


def report(connection: Connection, arguments: Namespace) -> Answer:
    query = given(arguments, "format", "valid_at", "known_at")
    return _document(connection, f"/exports/lineage/{segment(arguments.id)}", query)


def _faults(heading: str, faults: list[Json]) -> None:
    if faults:
        print(heading)
        rows = ([each[name] for name in ("kind", "node", "id", "detail")] for each in faults)
        output.table(["fault", "node", "id", "detail"], rows)


def verify(connection: Connection, arguments: Namespace) -> Answer:
    def show(reply: Json) -> None:
        _faults("`kg repair` mends these:", [each for each in reply["faults"] if each["repairable"]])
        _faults("These need a backup:", [each for each in reply["faults"] if not each["repairable"]])
        verdict = "Intact" if reply["ok"] else "NOT intact"
        print(f"{verdict}: {reply['nodes']:,} nodes checked. The hash of change {reply['seq']} is\n{reply['hash']}")

    return connection.call("GET", "/verification", hash=arguments.hash), show


def repair(connection: Connection, arguments: Namespace) -> Answer:
    def show(reply: Json) -> None:
        _faults("Would be mended:" if arguments.dry_run else "Mended:", reply["mended"])
        _faults("These need a backup:", reply["needs_backup"])
        if not reply["mended"] and not reply["needs_backup"]:
            print("Nothing is wrong.")

    return connection.call("POST", "/repairs", write_fields(arguments) | {"dry_run": arguments.dry_run}), show


def _counted(counts: Json) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)


def _receipts(items: list[Json]) -> None:
    def row(receipt: Json) -> list[object]:
        what = [receipt["scope"], _counted(receipt["counts"]), receipt["status"], " ".join(receipt["sources"])]
        return [receipt["id"], output.when(receipt["erased_at"]), *what]

    output.table(["receipt", "erased", "scope", "removed", "status", "still in"], map(row, items))


def receipts(connection: Connection, arguments: Namespace) -> Answer:
    return connection.listing("/erasures", None), listed(_receipts, "Nothing has been erased.")


def erase(connection: Connection, arguments: Namespace) -> Answer:
    def show(reply: Json) -> None:
        if reply["receipt"]:
            _receipts([reply["receipt"]])
        else:
            rows = (
                [each["type"], each.get("name") or output.words(each), each["id"]]
                for each in reply["items"]
                if each["type"] != "conflict"
            )
            output.table(["would go", "text", "id"], rows)
            output.table(["would stand", "valid"], ([output.words(each), each["period"]] for each in reply["reopened"]))
            print(f"In all: {_counted(reply['counts']) or 'nothing'}. Nothing has been erased; add --yes to do it.")
        if reply["namesakes"]:
            output.note(f"These entities have longer names that contain it, and stay: {' '.join(reply['namesakes'])}")
        if reply["sources"]:
            output.note(f"Its sources still hold the text. Erase them too: {' '.join(reply['sources'])}")

    body = given(arguments, "ids", "entities", "whole_space") | {"dry_run": not arguments.yes}
    return connection.call("POST", "/erasures", body | write_fields(arguments)), show
