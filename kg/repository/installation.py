"""What `kg init` puts into a working tree, and takes out again."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from string import Template

from kg.errors import Invalid
from kg.repository import block
from kg.repository.checkout import CONFIG, FOLDER, Checkout, read
from kg.repository.editors import EDITORS

INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
SKILLS = (".agents/skills/erstwhile/SKILL.md", ".claude/skills/erstwhile/SKILL.md")
_OURS = b"<!-- Written by `kg init`"


@dataclass
class Outcome:
    changed: list[str] = field(default_factory=list)
    left_alone: dict[str, str] = field(default_factory=dict)
    """Why, by file."""


def install(checkout: Checkout, space: str, editors: Iterable[str]) -> Outcome:
    outcome = Outcome([CONFIG] if checkout.tie_to(space) else [])
    edit = partial(_edit, checkout, outcome)
    for name in INSTRUCTIONS:
        edit(name, partial(block.put, body=_text("instructions.md", space), comment=block.MARKDOWN))
    for name in SKILLS:
        edit(name, partial(_replace_skill, new=_text("skill.md", space).encode()))
    for name, editor in EDITORS.items():
        # Settings that were written earlier follow a change of space.
        if name in editors or (
            CONFIG in outcome.changed and b"erstwhile" in (read(checkout.root / editor.file) or b"")
        ):
            edit(editor.file, partial(editor.put, space=space))
    return outcome


def remove(checkout: Checkout) -> Outcome:
    outcome = Outcome()
    edit = partial(_edit, checkout, outcome)
    for name in INSTRUCTIONS:
        edit(name, partial(block.take_out, comment=block.MARKDOWN))
    for name in SKILLS:
        edit(name, partial(_replace_skill, new=None))
    for editor in EDITORS.values():
        edit(editor.file, editor.take_out)
    if checkout.untie():
        outcome.changed.append(FOLDER)
    return outcome


def _text(name: str, space: str) -> str:
    return Template(files("kg.repository").joinpath(name).read_text("utf-8")).substitute(space=space)


def _replace_skill(content: bytes | None, new: bytes | None) -> bytes | None:
    # Git may have converted its line ends.
    if content is not None and (_OURS not in content or content.replace(b"\r\n", b"\n") == new):
        return content
    return new


def _edit(checkout: Checkout, outcome: Outcome, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
    """A link within the tree, as from CLAUDE.md to AGENTS.md, stays a link to the edited file."""
    try:
        path = (checkout.root / name).resolve()
        if not path.is_relative_to(checkout.root) or ".git" in path.relative_to(checkout.root).parts:
            raise Invalid("", "is a link that leads out of the working tree")
        if checkout.write(path, change(read(path))):
            outcome.changed.append(path.relative_to(checkout.root).as_posix())
    except (Invalid, OSError) as error:
        outcome.left_alone[name] = str(error)
