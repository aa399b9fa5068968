"""A git working tree, and the space that it is tied to."""

import hashlib
import json
import re
import subprocess
from pathlib import Path

from kg.errors import Invalid

FOLDER = ".erstwhile"
CONFIG = f"{FOLDER}/config.json"
KINDS = ["decision", "convention"]
_SPACE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:@-]{0,127}")
# Attachments are named by their bytes, so git must not convert line ends.
_ATTRIBUTES = b"* -text\n"


class Checkout:
    def __init__(self, inside: Path) -> None:
        inside = inside.resolve()
        root = next((each for each in (inside, *inside.parents) if (each / ".git").exists()), None)
        # CI may check an exported tree, which has no .git.
        if not (root := root or (inside if (inside / FOLDER).is_dir() else None)):
            raise Invalid("", f"{inside} is not in a git repository; run `git init` first", code="no_repository")
        self.root: Path = root

    def git(self, *words: str) -> str:
        """Its output, which is empty if there is no such thing as was asked for."""
        done = subprocess.run(["git", *words], cwd=self.root, capture_output=True, check=False)
        return "" if done.returncode else done.stdout.decode(errors="replace").rstrip("\n")

    def files(self) -> list[str]:
        """Those that git tracks or would."""
        listed = self.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return sorted(set(listed.split("\0")) - {""})

    def path(self, name: str) -> Path:
        """A path in the tree that passes through no link, since a clone can bring links to anywhere."""
        path = self.root / name
        if not path.is_relative_to(self.root) or ".." in path.parts:
            raise Invalid(name, "is outside the repository")
        if any(each.is_symlink() for each in (path, *path.parents)):
            raise Invalid(name, "is a symbolic link or lies behind one, and links are not followed")
        return path

    def write(self, path: Path, content: bytes | None) -> bool:
        """Set a file's content, or with None delete it and the folders that it leaves empty. True if it differed."""
        if content == read(path):
            return False
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            return True
        path.unlink()
        while (path := path.parent) != self.root and not any(path.iterdir()):
            path.rmdir()
        return True

    def config(self) -> tuple[str | None, list[str]]:
        """The space, and the kinds of memory that travel."""
        if (content := read(self.path(CONFIG))) is None:
            return None, KINDS
        try:
            found = json.loads(content)
        except ValueError as error:
            raise Invalid(CONFIG, f"is not JSON ({error}); look for merge markers") from None
        match {"kinds": KINDS} | found if isinstance(found, dict) else None:
            case {"space": str(space), "kinds": list(kinds)} if _SPACE.fullmatch(space):
                if all(isinstance(kind, str) and kind for kind in kinds):
                    return space, kinds
        raise Invalid(CONFIG, 'must be like {"space": "shop", "kinds": ["decision", "convention"]}')

    def tie_to(self, space: str) -> bool:
        if not _SPACE.fullmatch(space):
            raise Invalid("space", "takes up to 128 letters, digits and . _ : @ -, starting with a letter or digit")
        known, kinds = self.config()
        self.keep_bytes()
        content = json.dumps({"space": space, "kinds": kinds}, indent=2) + "\n"
        return known != space and self.write(self.path(CONFIG), content.encode())

    def keep_bytes(self) -> None:
        if not (path := self.path(f"{FOLDER}/.gitattributes")).exists():
            self.write(path, _ATTRIBUTES)

    def untie(self) -> bool:
        """Records are the team's data, so while there are any, they and their space's name stay."""
        own = [self.path(CONFIG), self.path(f"{FOLDER}/.gitattributes")]
        if any(each not in own and not each.is_dir() for each in self.path(FOLDER).rglob("*")):
            return False
        removed = [self.write(each, None) for each in own]
        return any(removed)

    def default_space(self) -> str:
        """Clones choose the same name, and repositories that merely share a name do not."""
        remote = re.split(r"[/:\\]", self.git("remote", "get-url", "origin").rstrip("/"))[-1].removesuffix(".git")
        name = re.sub(r"[^a-z0-9]+", "-", (remote or self.root.name).lower()).strip("-")[:60] or "repository"
        first = self.git("rev-list", "--max-parents=0", "HEAD")[-40:] or str(self.root)
        return f"{name}-{hashlib.sha256(first.encode(errors='replace')).hexdigest()[:6]}"


def space_here() -> str | None:
    """That of the repository which the working folder is in, if `kg init` has given it one."""
    try:
        checkout = Checkout(Path.cwd())
        is_tied = (checkout.root / CONFIG).is_file()
    except (Invalid, OSError):
        return None
    return checkout.config()[0] if is_tied else None


def read(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None
