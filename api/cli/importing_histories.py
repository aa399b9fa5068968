"""`kg import` of conversations, documents and other memory services: read all of the source, then send what is new."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing

from rich.console import Console
from rich.progress import Progress

from kg.errors import Invalid
from kg.importing.histories.items import Item, Options
from kg.importing.histories.reading import PEERS, read
from kg.importing.histories.spool import Spool

from . import output
from .connection import Connection, Json
from .history_upload import Upload

_NOUNS = {"knowledge": "facts"}


def run(connection: Connection, arguments: Namespace, common: Json, format: str) -> int:
    options = Options(arguments.author, arguments.group)
    progress = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())

    def items() -> Iterator[Item]:
        for item in progress.track(read(format, arguments.file, options), description="Reading"):
            item.interpret &= not arguments.no_interpret
            yield item

    with progress, closing(Spool(items())) as spool:
        options.left_out["oversized fields of metadata"] += spool.trimmed
        left_out, total = dict(+options.left_out), spool.counts.total()
        if not total:
            aside = f" (left out {_listed(left_out)})" if left_out else ""
            raise Invalid(arguments.file, f"holds nothing to import as {format}{aside}")
        upload = Upload(connection, format, spool, common, arguments.dry_run)
        loading = progress.add_task("Loading", total=total)
        upload.run(lambda: progress.advance(loading))
    loaded = upload.loaded.total()
    report = {
        "import_id": upload.id if loaded else None,
        "space": connection.space,
        "format": format,
        "dry_run": arguments.dry_run,
        "items": total,
        "loaded": loaded,
        "loaded_before": total - loaded - len(upload.refused),
        "kinds": {_NOUNS.get(route, route): count for route, count in upload.loaded.items()},
        **upload.counts,
        "left_out": left_out,
        "invalid": upload.refused,
    }
    (output.as_json if arguments.json else _show)(report)
    return int(bool(upload.refused) and not arguments.skip_invalid)


def _listed(counts: dict[str, int]) -> str:
    return "; ".join(f"{what}: {count:,}" for what, count in counts.items() if count)


def _show(report: Json) -> None:
    did = "Would load" if report["dry_run"] else "Loaded"
    into = f"into the space {report['space']}" + (f" as {report['import_id']}" if report["import_id"] else "")
    counts = report["kinds"] | {
        "loaded before": report["loaded_before"],
        "refused": len(report["invalid"]),
        "conflicts opened": report["conflicts"],
        "secrets redacted": report["redacted"],
        "references to records that are gone": report["missing_references"],
    }
    print(
        f"{did} {report['loaded']:,} of {report['items']:,} items from {report['format']} {into} ({_listed(counts)})."
    )
    if report["left_out"]:
        output.note(f"Left out {_listed(report['left_out'])}.")
    for each in report["invalid"]:
        output.note(f"{each['item']}: {each['message']}")
    if report["format"] in PEERS and (undated := report["loaded"] - report["record_times_kept"]):
        output.note(
            f"Record times: {undated:,} of the items count as recorded now, and have the original in their metadata or "
            "reason. Keeping them takes an admin's key, and a space with no later change."
        )
