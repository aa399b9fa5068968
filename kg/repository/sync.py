"""Write the records that the folder lacks, and import those that the space lacks. The service does the rest."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from kg.errors import Invalid, KgError
from kg.repository.folder import Folder
from kg.repository.ledger import MARK, REASON, Ledger
from kg.repository.records import End, Memory, Record, Retraction
from kg.repository.server import Json, Server

_ATTACH = re.compile(r'(?<![\w/])attach:(?:"([^"\n]+)"|([^\s"`<>()]*[^\s"`<>().,;:!?]))')
_KEPT_IN_MARK = {"id", "origin", "recorded_at", "attachments"}


@dataclass
class Outcome:
    exported: list[str] = field(default_factory=list)
    imported: list[str] = field(default_factory=list)
    pruned: list[str] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)
    """Files that were not imported, because the space has erased what they say."""
    predate_erasure: list[str] = field(default_factory=list)
    """Files that were not imported, because the whole space has been erased since."""
    beside_correction: list[str] = field(default_factory=list)
    """Imported files whose predecessor had been corrected in this space."""
    faults: list[dict[str, str]] = field(default_factory=list)


class Sync:
    def __init__(self, server: Server, folder: Folder, kinds: list[str], fields: Json) -> None:
        self._server, self._folder, self._fields = server, folder, fields
        # A kind that no longer travels must still be recognised, or its files would pass for erased.
        filed = {each.kind for each in folder.records.values() if isinstance(each, Memory)}
        self._kinds, self._ledger = kinds, Ledger(server, sorted({*kinds, *filed}))
        self._outcome = Outcome()

    def run(self, prune: bool, reimport: bool) -> Outcome:
        self._export()
        self._import(prune, None if reimport else self._last_wipe())
        return self._outcome

    def _export(self) -> None:
        ledger, folder = self._ledger, self._folder
        waiting: set[str] = set()
        for record in ledger.records.values():
            # What was taken back before it was ever shared stays private.
            if record.id in folder.records or record.id in ledger.retracted:
                continue
            if Retraction.of(record.id).id in folder.records or (
                record.type == "memory" and record.kind not in self._kinds
            ):
                continue
            if waiting.intersection(record.needs):
                waiting.add(record.id)
            elif isinstance(record, Memory):
                try:
                    self._add(self._completed(record))
                except Invalid as error:
                    waiting.add(record.id)
                    why = f"is not exported, since its attachment {error.detail}"
                    self._outcome.faults.append({"claim": ledger.claims[record.id][0], "why": why})
            elif record.target in folder.records:
                self._add(record)
        for record_id in sorted(ledger.retracted & folder.records.keys()):
            if (retraction := Retraction.of(record_id)).id not in folder.records:
                self._add(retraction)

    def _completed(self, record: Memory) -> Memory:
        """With its attachments in the folder, and naming only predecessors that are there."""
        folder, attachments = self._folder, record.attachments
        if not attachments or not all(map(folder.has, attachments)):
            names = {quoted or bare for quoted, bare in _ATTACH.findall(record.text or "")}
            contents = {name: folder.read_attachment(name) for name in sorted(names)}
            attachments = [folder.attach(name, content) for name, content in contents.items()]
        supersedes = [each for each in record.supersedes if each in folder.records]
        return record.model_copy(update={"attachments": attachments, "supersedes": supersedes})

    def _add(self, record: Record) -> None:
        self._folder.add(record)
        self._outcome.exported.append(self._folder.files[record.id][0])

    def _last_wipe(self) -> datetime | None:
        try:
            receipts = self._server.listing("/erasures", None)["items"]
        except KgError as error:
            if error.code == "forbidden":
                return None
            raise
        times = (datetime.fromisoformat(each["erased_at"]) for each in receipts if each["scope"] == "space")
        return max(times, default=None)

    def _import(self, prune: bool, wiped_at: datetime | None) -> None:
        outcome = self._outcome
        for record in self._folder.in_order():
            if record.id in self._ledger.records:
                continue
            file = self._folder.files[record.id][0]
            if isinstance(record, Memory) and wiped_at and record.recorded_at < wiped_at:
                outcome.predate_erasure.append(file)
                continue
            try:
                if self._send(record):
                    outcome.imported.append(file)
            except KgError as error:
                if error.code == "erased" and isinstance(record, Memory):
                    (outcome.pruned if prune else outcome.erased).append(file)
                    if prune:
                        self._folder.prune(record.id)
                elif error.status == 422:
                    outcome.faults.append({"file": file, "why": f"was refused: {error.detail}"})
                elif error.code not in ("erased", "replaced"):
                    raise

    def _send(self, record: Record) -> bool:
        """False if there is nothing here for it to do."""
        live = self._ledger.claims
        if isinstance(record, Memory):
            if record.origin in self._ledger.origins:
                raise KgError("it was first recorded in this space, and is no longer there", code="erased")
            live[record.id] = self._remember(record)
        elif not (targets := live[record.target]):
            return False
        elif isinstance(record, End):
            live[record.id] = self._post("/endings", record, ids=targets[:1], valid_to=record.valid_to)
        else:
            self._post("/retractions", record, ids=targets)
            live[record.target] = []
        return True

    def _remember(self, record: Memory) -> list[str]:
        memory = record.model_dump(exclude={*_KEPT_IN_MARK, "format", "type"}, exclude_defaults=True)
        mark = record.model_dump(mode="json", include=_KEPT_IN_MARK, exclude_defaults=True)
        memory["metadata"] = record.metadata | {MARK: mark}
        memory["supersedes"] = [claim for each in record.supersedes for claim in self._ledger.claims[each][:1]]
        while True:
            try:
                return self._post("/memories", record, memories=[memory], interpret=False)
            except KgError as error:
                # What has been corrected here cannot be superseded. Both then stand, and a person chooses.
                standing = [each for each in memory["supersedes"] if each not in error.detail]
                if error.code != "replaced" or standing == memory["supersedes"]:
                    raise
                memory["supersedes"] = standing
                self._outcome.beside_correction.append(self._folder.files[record.id][0])

    def _post(self, path: str, record: Record, **body: object) -> list[str]:
        """One change a record, or rivals would not conflict. Its key outlives an erasure, and then says so."""
        key = f"{REASON} {record.id}"
        try:
            reply = self._server.call("POST", path, self._fields | body | {"idempotency_key": key, "reason": key})
        except KgError as error:
            if error.code != "idempotency_key_reused":
                raise
            # Another sync into this space was quicker.
            reply = self._server.call("GET", "/changes", idempotency_key=key)["items"][0]
        return list(reply["ids"])
