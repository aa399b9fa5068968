"""The sync files of a working tree: read, checked, and added to."""

import hashlib
import json
import re
import uuid
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kg.errors import Invalid
from kg.repository.baseline import is_env
from kg.repository.checkout import CONFIG, FOLDER, Checkout
from kg.repository.records import RECORD, Attachment, Memory, Record, Retraction, digest

RECORDS, ATTACHMENTS = f"{FOLDER}/records", f"{FOLDER}/attachments"
LARGEST_ATTACHMENT = 10 * 2**20


def _file_name(record_id: str, content: Any) -> str:
    """Files of one name have one content, so git never has two sides to merge."""
    return f"{record_id}-{digest(content)}.json"


class Folder:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self.records: dict[str, Record] = {}
        self.files: defaultdict[str, list[str]] = defaultdict(list)
        """By record. Two branches may each have exported it, with an attachment in another state."""
        self.faults: list[dict[str, str]] = []
        self._read: dict[str, Record] = {}
        try:
            checkout.config()
        except Invalid as error:
            self._fault(CONFIG, error.faults[0].message)
        blobs = {path.name for name, path in self._list(ATTACHMENTS) if self._check_attachment(name, path)}
        for name, path in self._list(RECORDS):
            self._take(name, path)
        self._check_links(blobs)

    def _fault(self, file: str, why: str) -> None:
        self.faults.append({"file": file, "why": why})

    def _list(self, folder: str) -> Iterator[tuple[str, Path]]:
        try:
            paths = sorted(self._checkout.path(folder).glob("[!.]*"))
        except Invalid as error:
            self._fault(folder, error.faults[0].message)
            return
        for path in paths:
            if path.is_symlink() or not path.is_file():
                self._fault(f"{folder}/{path.name}", "is not a plain file; links and folders are not followed")
            else:
                yield f"{folder}/{path.name}", path

    def _check_attachment(self, name: str, path: Path) -> bool:
        with path.open("rb") as file:
            intact = hashlib.file_digest(file, "sha256").hexdigest() == path.stem
        if not intact:
            self._fault(name, "was edited or renamed: its SHA-256 is not its name")
        return intact

    def _take(self, name: str, path: Path) -> None:
        content = path.read_bytes()
        try:
            record = RECORD.validate_python(found := json.loads(content))
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"][1:]))
            newer = "; a newer kg may have written it" if field == "format" else ""
            return self._fault(name, f"is not a record: {field + ': ' if field else ''}{first['msg']}{newer}")
        except (ValueError, RecursionError) as error:
            marked = re.search(rb"(?m)^(<{7}|>{7})", content)
            return self._fault(name, "has merge markers; restore it from git" if marked else f"is not JSON: {error}")
        if path.name != _file_name(record.id, found):
            self._fault(name, "was edited or renamed; restore it from git, and record a successor instead")
        elif getattr(self.records.get(record.id, record), "text", None) != getattr(record, "text", None):
            self._fault(name, f"has the id of {self.files[record.id][0]}, and another text")
        return self._note(name, record)

    def _note(self, name: str, record: Record) -> None:
        self.records.setdefault(record.id, record)
        self.files[record.id].append(name)
        self._read[name] = record

    def _check_links(self, blobs: set[str]) -> None:
        pruned = {each.target for each in self._read.values() if isinstance(each, Retraction) and each.pruned}
        for name, record in self._read.items():
            for needed in record.needs:
                if needed not in self.records and needed not in pruned:
                    role = "predecessor" if isinstance(record, Memory) else "target"
                    self._fault(name, f"its {role} is missing: no record {RECORDS}/{needed}-*.json")
            for each in record.attachments if isinstance(record, Memory) else ():
                if each.file_name not in blobs:
                    self._fault(
                        name, f"its attachment {each.path} is missing: no intact {ATTACHMENTS}/{each.file_name}"
                    )
        try:
            self.in_order()
        except CycleError as error:
            self._fault(self.files[error.args[1][0]][0], "is among its own predecessors")

    def in_order(self) -> list[Record]:
        """Each after those that it names, and memories otherwise as they were recorded."""
        by_age = sorted(
            self.records.values(), key=lambda each: each.recorded_at.timestamp() if each.type == "memory" else 0
        )
        order: TopologicalSorter[str] = TopologicalSorter({each.id: () for each in by_age})
        for each in by_age:
            order.add(each.id, *each.needs)
        return [self.records[each] for each in order.static_order() if each in self.records]

    def add(self, record: Record) -> None:
        content = record.content()
        name = f"{RECORDS}/{_file_name(record.id, content)}"
        self._write(name, (json.dumps(content, indent=2, ensure_ascii=False, sort_keys=True) + "\n").encode())
        self._note(name, record)

    def read_attachment(self, name: str) -> bytes:
        """A file of the working tree, if it is one that git could be given."""
        path = self._checkout.path(name)
        if not path.is_file():
            raise Invalid(name, "is not a file; paths start at the root of the repository")
        if is_env(path.name) or not self._checkout.git(
            "--literal-pathspecs", "ls-files", "-co", "--exclude-standard", "--", name
        ):
            raise Invalid(name, "is an env file or one that git ignores, and may be secret")
        if path.stat().st_size > LARGEST_ATTACHMENT:
            raise Invalid(name, "is over 10 MiB")
        return path.read_bytes()

    def attach(self, name: str, content: bytes) -> Attachment:
        attachment = Attachment(path=name, sha256=hashlib.sha256(content).hexdigest())
        self._write(f"{ATTACHMENTS}/{attachment.file_name}", content)
        return attachment

    def has(self, attachment: Attachment) -> bool:
        return self._checkout.path(f"{ATTACHMENTS}/{attachment.file_name}").exists()

    def prune(self, record_id: str) -> None:
        """Delete a record and the attachments that only it has, and leave a retraction in its place."""
        self.add(Retraction.of(record_id, pruned=True))
        before = self._attached()
        del self.records[record_id]
        for name in self.files.pop(record_id):
            del self._read[name]
            self._checkout.write(self._checkout.path(name), None)
        for name in before - self._attached():
            self._checkout.write(self._checkout.path(f"{ATTACHMENTS}/{name}"), None)

    def _attached(self) -> set[str]:
        return {
            each.file_name for record in self._read.values() if record.type == "memory" for each in record.attachments
        }

    def _write(self, name: str, content: bytes) -> None:
        """Whole or not at all, since a file is never written again."""
        path = self._checkout.path(name)
        self._checkout.keep_bytes()
        self._checkout.write(partial := path.with_name(f".{uuid.uuid4().hex}"), content)
        partial.replace(path)
