"""The flags of `kg import` for conversations, documents and other memory services."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .import_flags import MAPPED

FORMATS = ("chatgpt", "claude", "claude-code", "slack", "documents", "graphiti", "epimneme", "erinys", "encephalon")


def add(importing: ArgumentParser) -> None:
    group = importing.add_argument_group("conversations, documents and other memory services")
    group.add_argument("--format", choices=FORMATS, metavar="NAME", help=f"if not recognised: {', '.join(FORMATS)}")
    group.add_argument("--author", metavar="NAME", help="who the user is in a conversation with an assistant")
    group.add_argument("--no-interpret", action="store_true", help="store messages, and read no facts from them")
    group.add_argument("--group", metavar="ID", help="the group to read from a Graphiti graph that has several")


def format_of(arguments: Namespace) -> str | None:
    """None for a table."""
    from kg.importing.histories.recognition import recognise

    if arguments.format:
        return str(arguments.format)
    if any(getattr(arguments, field) is not None for field in MAPPED):
        return None
    if arguments.file.startswith(("bolt://", "bolt+", "neo4j://", "neo4j+")):
        return "graphiti"
    return recognise(Path(arguments.file))
