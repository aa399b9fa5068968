"""The command's verbs and flags."""

import os
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Callable
from typing import Any

from kg import __version__

from . import history_flags, import_flags, repository_flags

_EPILOGUE = """\
A time is a year (2021), a month (2021-03), a day (2021-03-14) or an ISO 8601 time.
The server is the one at KG_URL, called with KG_KEY; or else the data folder's, which is started if need be.

exit codes: 0 done, 1 refused (bad input, not found, not allowed) or faults found, 2 bad usage, 3 no server or store"""


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _group(*flags: tuple[tuple[str, ...], dict[str, Any]]) -> ArgumentParser:
    group = ArgumentParser(add_help=False)
    for names, options in flags:
        group.add_argument(*names, **options)
    return group


def _flag(*names: str, **options: Any) -> tuple[tuple[str, ...], dict[str, Any]]:
    return names, options


def _common(**default: Any) -> ArgumentParser:
    return _group(
        _flag("--data", metavar="DIR", help="the data folder (KG_DATA)", **default),
        _flag("--space", help="the space (KG_SPACE, or else the repository's, or 'default')", **default),
        _flag("--json", action="store_true", help="print the reply as JSON", **default),
    )


def _add_review(verb: Callable[..., ArgumentParser], writes: ArgumentParser) -> None:
    some, ids = _group(_flag("--limit", type=_positive, default=100)), _group(_flag("ids", nargs="+", metavar="ID"))
    verb("conflicts", "list the open conflicts", some)
    verb("resolve", "settle conflicts", ids, writes).add_argument(
        "--keep", required=True, choices=("newer", "older", "both")
    )
    verb("held", "list the claims that wait for review", some)
    verb("approve", "release held claims; needs --reason", ids, writes)
    verb("reject", "retract claims, and refuse them if they are extracted again; needs --reason", ids, writes)
    extract = verb("extract", "have waiting events read now, or the given ones read again")
    extract.add_argument("ids", nargs="*", metavar="ID")
    extract.add_argument("--session")
    extract.add_argument("--wait", type=float, default=300, metavar="SECONDS")
    jobs = verb("jobs", "list the language model's jobs, or retry one", some)
    jobs.add_argument("--state", choices=("waiting", "running", "done", "failed"))
    jobs.add_argument("--retry", metavar="ID")


def _add_audit(verb: Callable[..., ArgumentParser], writes: ArgumentParser, times: ArgumentParser) -> None:
    verb("console", "print a link that signs in to the review console once")
    journal = verb("journal", "list the changes, newest first")
    journal.add_argument("--by", metavar="ACTOR", help="an actor's name, or a key's id")
    journal.add_argument("--since", metavar="TIME")
    journal.add_argument("--until", metavar="TIME")
    journal.add_argument("--entity")
    journal.add_argument("--cause", choices=("caller", "import", "rule", "prose", "model", "reviewer", "curator"))
    journal.add_argument("--limit", type=_positive, default=100)
    journal.add_argument("--csv", action="store_true", help="print all that match as CSV, oldest first")
    report = verb("report", "print an item's lineage as one HTML page, or as W3C PROV-JSON", times)
    report.add_argument("id")
    report.add_argument("--format", choices=("html", "prov"), default="html")
    verify = verb("verify", "check the hash chain, and every version against its claims")
    verify.add_argument("--hash", help="a head hash that was saved earlier")
    verb("repair", "rebuild versions and edges from intact claims", writes).add_argument(
        "--dry-run", action="store_true"
    )
    erase = verb("erase", "remove items, entities or the space for good; a dry run without --yes", writes)
    erase.add_argument("ids", nargs="*", metavar="ID")
    erase.add_argument("--entity", dest="entities", action="append", default=[], metavar="NAME")
    erase.add_argument("--whole-space", action="store_true")
    erase.add_argument("--yes", action="store_true", help="really erase")
    verb("receipts", "list the receipts of erasures")


def _add_curation(verb: Callable[..., ArgumentParser], writes: ArgumentParser) -> None:
    curate = verb("curate", "run the curator, or take one of its actions on chosen items", writes)
    curate.add_argument("ids", nargs="*", metavar="ID", help="look only at these")
    curate.add_argument("--dry-run", action="store_true")
    curate.add_argument("--no-model", dest="model", action="store_false", help="only the free pass")
    curate.add_argument("--everything", action="store_true", help="not only what changed since the last run")
    curate.add_argument("--most-actions", type=_positive)
    curate.add_argument("--most-tokens", type=int)
    curate.add_argument("--action", help="merge, split, rewrite, reclassify, distil, insight, link, archive, ...")
    curate.add_argument("--text", dest="texts", action="append", help="your words for the action")
    curate.add_argument("--kind", help="for reclassify")
    runs = verb("runs", "list the curator's runs, show one, or cancel it")
    runs.add_argument("id", nargs="?")
    runs.add_argument("--cancel", action="store_true")
    undo = verb("undo", "undo a change, a run of the curator or an import, as a new change", writes)
    undo.add_argument("what", help="a change's number, or the id of a run or an import")
    undo.add_argument("--dry-run", action="store_true")
    verb("reinforce", "say that items were useful, so that they fade more slowly").add_argument(
        "ids", nargs="+", metavar="ID"
    )
    verb("stats", "report on the space's health")


def build() -> ArgumentParser:
    # The common flags may come before the verb or after it.
    common = _common(default=SUPPRESS)
    writes = _group(_flag("--reason", help="why, for the record"), _flag("--actor", help="who is writing (KG_ACTOR)"))
    times = _group(
        _flag("--valid-at", "--at", metavar="TIME", help="what was true then (default: now)"),
        _flag("--known-at", metavar="TIME", help="as it was known then (default: now)"),
    )
    filters = _group(
        _flag("subject", nargs="?", default=SUPPRESS, help="an entity's name, alias, key or id"),
        _flag("predicate", nargs="?", default=SUPPRESS),
        _flag("--subject", default=SUPPRESS, help=SUPPRESS),
        _flag("--predicate", default=SUPPRESS, help="for a predicate with no subject"),
        _flag("--object"),
        _flag("--memories", action="store_true", help="memories instead of knowledge"),
        _flag("--topic", help="the memories on this topic"),
        _flag("--kind"),
        _flag("--tag"),
        _flag("--limit", type=_positive, default=1000, help="the most to show (default: 1000)"),
    )
    parser = ArgumentParser(
        "kg",
        description="Erstwhile: what was true then, what was known then, and why.",
        epilog=_EPILOGUE,
        formatter_class=RawDescriptionHelpFormatter,
        parents=[_common()],
    )
    parser.add_argument("--version", action="version", version=f"erstwhile {__version__}")
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")

    def verb(name: str, summary: str, *parents: ArgumentParser, under: Any = verbs) -> ArgumentParser:
        made: ArgumentParser = under.add_parser(name, help=summary, description=summary, parents=[*parents, common])
        return made

    serve = verb("serve", "serve the API and the console, on the embedded store or on KG_NEO4J_URI")
    serve.add_argument(
        "--port", type=int, default=os.environ.get("KG_PORT") or "8642", help="0 takes any free one (KG_PORT)"
    )
    serve.add_argument("--host", default=os.environ.get("KG_HOST") or "127.0.0.1", help="loopback by default (KG_HOST)")
    serve.add_argument("--demo", action="store_true", help="make the space 'demo', with invented facts")
    serve.add_argument("--idle-exit", type=float, metavar="SECONDS", help="stop after this long with no request")

    verb("doctor", "check the set-up, and say what to do about anything that is wrong")
    verb("mcp", "serve MCP on standard input and output, for an editor or an agent")

    importing = verb("import", "load a table, an export or a history; run again, it resumes", writes)
    import_flags.add(importing)
    history_flags.add(importing)
    importing.add_argument(
        "--despite-erasure", action="store_true", help="restore an export although its space has been erased since"
    )

    export = verb("export", "write the whole ledger, or a snapshot as CSV or an Obsidian vault", times)
    export.add_argument("file", help="a name that ends in .gz is compressed")
    export.add_argument(
        "--format", choices=("ledger", "csv", "obsidian"), help="by default csv for .csv, or else ledger"
    )
    verb("migrate", "copy all spaces and keys to another store").add_argument(
        "--to", required=True, metavar="STORE", help="a data folder, or a Neo4j address with KG_TO_PASSWORD"
    )

    add = verb("add", "record a fact or a memory", writes)
    add.add_argument("words", nargs="+", metavar="WORDS", help='SUBJECT PREDICATE [OBJECT], or "the text of a memory"')
    add.add_argument("--value", help="a literal instead of an object: JSON, or else text")
    add.add_argument("--from", "--valid-from", dest="valid_from", metavar="TIME")
    add.add_argument(
        "--to", "--valid-to", dest="valid_to", metavar="TIME", help="the first instant at which it did not hold"
    )
    add.add_argument("--mode", choices=("observe", "end", "correct", "void"))
    add.add_argument("--cardinality", choices=("one", "many"), help="also declare the predicate")
    add.add_argument("--topic", help="a newer memory on a topic closes the older")
    add.add_argument("--author", help='who "I" is in a memory')
    add.add_argument("--kind")
    add.add_argument("--confidence", type=float)
    add.add_argument("--tag", dest="tags", action="append", metavar="TAG")
    add.add_argument("--source", dest="sources", action="append", metavar="ID")
    add.add_argument("--supersedes", action="append", metavar="ID")

    tell = verb("tell", "record a message, and what it plainly states", writes)
    tell.add_argument("text")
    tell.add_argument("--author")
    tell.add_argument("--role", help="user (default), assistant, tool or web")
    tell.add_argument("--session")
    tell.add_argument("--at", dest="occurred_at", metavar="TIME", help="when it was said")
    _add_review(verb, writes)
    _add_audit(verb, writes, times)
    _add_curation(verb, writes)
    repository_flags.add(verb)

    verb("show", "show an entity's profile, or any item", times).add_argument("what", help="an id, or an entity's name")
    verb("retract", "withdraw claims; what they closed reopens", writes).add_argument("ids", nargs="+", metavar="ID")
    declare = verb("declare", "say whether a predicate has one value at a time, or many", writes)
    declare.add_argument("predicate")
    declare.add_argument("cardinality", choices=("one", "many"))

    verb("asof", "what was true at one time, as known at another", filters, times)
    verb("timeline", "what was true over all time", filters, times)
    verb("history", "every version that was ever believed", filters, times)
    diff = verb("diff", "what differs between two points, and whether the world or the record changed", filters, times)
    diff.add_argument("--from-valid-at", metavar="TIME")
    diff.add_argument("--from-known-at", metavar="TIME")
    lineage = verb("lineage", "why something is believed, as a tree", times)
    lineage.add_argument("what", help="an id, or a subject")
    lineage.add_argument("predicate", nargs="?", help="with a subject: the fact that held at --valid-at")
    lineage.add_argument("--derived", action="store_true", help="what rests on it, instead of what it rests on")
    lineage.add_argument("--depth", type=_positive)

    asking = _group(
        _flag("--preset", help="default, chat, coding, facts_only, or one of the space's own"),
        _flag("--keyword", dest="mode", action="store_const", const="keyword", help="use no embedding model"),
        _flag("--reference-time", metavar="TIME", help='what "yesterday" is counted from'),
        _flag("--actor", help="who is asking (KG_ACTOR)"),
    )
    recall = verb("recall", "search in words, as of any time", times, asking)
    recall.add_argument("query", nargs="+")
    recall.add_argument("--limit", type=_positive)
    recall.add_argument("--type", dest="types", action="append", choices=("event", "memory", "knowledge", "entity"))
    recall.add_argument("--tag", dest="tags", action="append", metavar="TAG")
    recall.add_argument("--also", action="append", metavar="SPACE", help="search this space too")
    recall.add_argument("--kind")
    recall.add_argument("--session")
    recall.add_argument("--min-confidence", type=float)
    recall.add_argument("--include-closed", action="store_true", help="also what no longer holds")
    recall.add_argument("--rerank", action="store_true", help="have a cross-encoder judge the best hits too")
    context = verb("context", "print a Markdown pack for a system prompt", times, asking)
    context.add_argument("query", nargs="*")
    context.add_argument("--max-tokens", type=_positive)

    spaces = verb("spaces", "list or create spaces").add_subparsers(dest="action")
    verb("list", "list spaces", under=spaces)
    new_space = verb("create", "create a space, or change its time zone", under=spaces)
    new_space.add_argument("name")
    new_space.add_argument("--time-zone", help="such as Europe/Oslo (default: UTC)")

    keys = verb("keys", "list, create, rotate or revoke keys").add_subparsers(dest="action")
    verb("list", "list keys", under=keys)
    new_key = verb("create", "create a key for the space", under=keys)
    new_key.add_argument("--role", required=True, choices=("reader", "writer", "reviewer", "admin"))
    new_key.add_argument("--also", action="append", default=[], metavar="SPACE", help="another space that it is for")
    new_key.add_argument("--all-spaces", action="store_true")
    new_key.add_argument("--name")
    new_key.add_argument("--expires-at", metavar="TIME")
    rotate = verb("rotate", "give a key a new secret", under=keys)
    rotate.add_argument("id")
    rotate.add_argument("--grace-seconds", type=int, help="how long the old secret goes on working")
    verb("revoke", "stop a key from working", under=keys).add_argument("id")
    return parser
