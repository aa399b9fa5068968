"""`kg init`, `kg sync` and `kg validate`."""

import os
import shutil
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from kg.errors import Invalid
from kg.repository import baseline, installation
from kg.repository.checkout import CONFIG, FOLDER, Checkout
from kg.repository.editors import EDITORS
from kg.repository.folder import Folder
from kg.repository.server import Json
from kg.repository.sync import Sync

from . import output

if TYPE_CHECKING:
    from .connection import Connection

Report = tuple[Json, list[str]]


def run(arguments: Namespace) -> int:
    verb = {"init": _init, "sync": _sync, "validate": _validate}[arguments.verb]
    reply, lines = verb(Checkout(Path.cwd()), arguments)
    if arguments.json:
        output.as_json(reply | {"ok": not reply["faults"]})
    else:
        for line in lines:
            print(output.plain(line))
        for fault in reply["faults"]:
            output.note(f"{fault.get('file') or fault['claim']}: {fault['why']}")
    return 1 if reply["faults"] else 0


def _connect(arguments: Namespace, space: str) -> tuple["Connection", Json]:
    from .connection import Connection
    from .verbs import write_fields

    connection = Connection(Namespace(**vars(arguments) | {"space": space}))
    connection.ensure_space()
    return connection, write_fields(arguments)


def _report(outcome: installation.Outcome, done: str) -> Report:
    faults = [{"file": file, "why": f"was left alone: it {why}"} for file, why in outcome.left_alone.items()]
    lines = [f"{done} {file}" for file in outcome.changed] or ["No file changed."]
    return {"changed": outcome.changed, "faults": faults}, lines


def _init(checkout: Checkout, arguments: Namespace) -> Report:
    if arguments.remove:
        reply, lines = _report(installation.remove(checkout), "Restored")
        return reply, lines + [f"{FOLDER} stays, since it holds records."] * (checkout.root / FOLDER).exists()
    space = arguments.space or checkout.config()[0] or os.environ.get("KG_SPACE") or checkout.default_space()
    # First, so that a server that refuses leaves the tree as it was.
    connection, fields = _connect(arguments, space)
    editors = list(EDITORS) if "all" in arguments.editors else arguments.editors
    reply, lines = _report(installation.install(checkout, space, editors), "Wrote")
    state = baseline.refresh(connection, checkout, fields)
    lines.append(f"The space is {space}. Its baseline is {state}.")
    if not editors:
        for name, editor in EDITORS.items():
            lines += ["", f"{editor.title}: {editor.file}, which `kg init --editor {name}` writes"]
            lines += editor.settings(space).splitlines()
    if not shutil.which("kg"):
        # The settings are committed, so they must not hold this machine's path.
        lines.append(f"Editors start `kg` by name. Put {Path(sys.argv[0]).absolute().parent} on their PATH.")
    settings = {editor.file: editor.settings(space) for editor in EDITORS.values()}
    return reply | {"space": space, "baseline": state, "settings": settings}, lines


def _validate(checkout: Checkout, _: Namespace) -> Report:
    folder = Folder(checkout)
    said = f"Faults: {len(folder.faults)}." if folder.faults else f"Valid. Records: {len(folder.records)}."
    return {"records": len(folder.records), "faults": folder.faults}, [said]


def _sync(checkout: Checkout, arguments: Namespace) -> Report:
    folder = Folder(checkout)
    if folder.faults:
        return {"faults": folder.faults}, ["Nothing was synced, because of these files."]
    # KG_SPACE does not count: set for other work, it would publish that work's decisions here.
    tied, kinds = checkout.config()
    if not (space := arguments.space or tied):
        raise Invalid("", f"there is no {CONFIG}; run `kg init` first")
    connection, fields = _connect(arguments, space)
    outcome = Sync(connection, folder, kinds, fields).run(arguments.prune, arguments.reimport)
    conflicts = connection.listing("/conflicts", None)["items"]
    lines = [f"Exported {len(outcome.exported)}, imported {len(outcome.imported)}."]
    lines += [f"Deleted {file}; git's history still has it." for file in outcome.pruned]
    lines += [f"Not imported, since it was erased here; --prune deletes it: {file}" for file in outcome.erased]
    lines += [f"Replaces what was corrected here; retract it or the correction: {x}" for x in outcome.beside_correction]
    if count := len(outcome.predate_erasure):
        lines.append(f"Not imported, since the whole space was erased after them: {count}. --reimport takes them.")
    if conflicts:
        lines.append(f"Open conflicts: {len(conflicts)}. `kg conflicts --space {space}` shows them.")
    return asdict(outcome) | {"space": space, "conflicts": conflicts}, lines
