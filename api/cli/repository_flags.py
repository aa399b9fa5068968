"""The flags of `init`, `sync` and `validate`."""

from argparse import ArgumentParser
from collections.abc import Callable

VERBS = ("init", "sync", "validate")


def add(verb: Callable[..., ArgumentParser]) -> None:
    init = verb("init", "set up this git repository for coding agents, or refresh its baseline")
    either = init.add_mutually_exclusive_group()
    either.add_argument(
        "--editor",
        dest="editors",
        action="append",
        default=[],
        choices=("claude", "cursor", "vscode", "codex", "all"),
        help="write this editor's MCP settings, instead of printing them",
    )
    either.add_argument("--remove", action="store_true", help="take out what init put in")
    sync = verb("sync", "write new decisions and conventions to .erstwhile/, and import those that came with git")
    sync.add_argument("--prune", action="store_true", help="delete the files of what the space has erased")
    sync.add_argument("--reimport", action="store_true", help="import even what predates an erasure of the whole space")
    for each in (init, sync):
        each.add_argument("--actor", help="who is writing (KG_ACTOR)")
    verb("validate", "check the files in .erstwhile/; needs no server")
