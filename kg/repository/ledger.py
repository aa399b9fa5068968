"""A space's claims, seen as records. The space is the only memory of what has been synced."""

from collections import defaultdict
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from kg.repository.records import End, Memory, Record, Retraction, digest
from kg.repository.server import Json, Server

# An imported memory keeps who it is under this key of its metadata.
MARK = "synced"
REASON = "kg sync"
_OPERATIONS = ("add_memories", "end", "correct", "resolve")
_ATTRIBUTES = ("topic", "tags", "author", "confidence", "importance", "pinned")
_LENGTHS = {"year": 4, "month": 7, "day": 10}


class Ledger:
    def __init__(self, server: Server, kinds: list[str]) -> None:
        self._server, self._kinds = server, kinds
        self._zone = ZoneInfo(server.call("GET", "")["time_zone"])
        self.records: dict[str, Record] = {}
        """In recorded order, retracted ones too."""
        self.claims: defaultdict[str, list[str]] = defaultdict(list)
        """The ids of the live claims, by record."""
        self.retracted: set[str] = set()
        self._record_of: dict[str, str] = {}
        self._ended_again: defaultdict[str, list[int]] = defaultdict(list)
        journal = server.listing("/changes", None)
        self.origins = {change["hash"][:16] for change in journal["items"]}
        known_at = journal["known_at"]
        # Any other change matters only if it opened or closed one of these memories.
        moments = {
            version[bound]
            for kind in kinds
            for version in server.listing("/history", None, type="memory", kind=kind, known_at=known_at)["items"]
            for bound in ("recorded_from", "recorded_to")
        }
        for change in journal["items"]:
            if change["operation"] in _OPERATIONS or change["recorded_at"] in moments:
                claims = self._claims_in(change)
                for claim in sorted(claims, key=lambda each: each["target"] is not None):
                    self._take(claim, change, {each["id"] for each in claims})

    def _claims_in(self, change: Json) -> list[Json]:
        full = self._server.call("GET", f"/changes/{change['seq']}")
        found = {each["id"]: each for each in full["recorded"]}
        if full["truncated"]:
            rest = [each for each in change["ids"] if each not in found]
            found |= {each: self._server.call("GET", f"/items/{each}")["item"] for each in rest}
        return [each for _, each in sorted(found.items()) if each["type"] == "claim" and each["about"] == "memory"]

    def _take(self, claim: Json, change: Json, together: set[str]) -> None:
        if claim["status"] == "held" or claim["cause"] == "replacement":
            return
        first = self._record_of.get(claim["attributes"].get("restates"))
        if first and claim["target"] is None:
            # It only adds support here, and would be a second memory elsewhere.
            self._record_of[claim["id"]] = first
            if claim["status"] == "live" and first not in self.retracted:
                self.claims[first].append(claim["id"])
            return
        record = self._closing(claim, change, together) if claim["target"] else self._memory(claim, change)
        if record is None:
            return
        self._record_of[claim["id"]] = record.id
        if claim["status"] == "live":
            self.records[record.id] = record
            self.claims[record.id].append(claim["id"])
        elif not isinstance(record, Retraction):
            self.records[record.id] = record
            self.retracted.add(record.id)

    def _memory(self, claim: Json, change: Json) -> Memory | None:
        said = claim["attributes"]
        metadata = dict(said.get("metadata", {}))
        mark = metadata.pop(MARK, None)
        # A correction copies its predecessor's metadata, and is not that record.
        imported = isinstance(mark, dict) and claim["cause"] == "caller" and mark.get("id") not in self.records
        if not imported and (said.get("kind") not in self._kinds or said.get("untrusted")):
            return None
        origin = change["hash"][:16]
        fields: dict[str, Any] = {
            "id": digest(origin, claim["id"]),
            "origin": origin,
            "recorded_at": change["recorded_at"],
            "supersedes": sorted(
                {self._record_of[each] for each in said.get("supersedes", ()) if each in self._record_of}
            ),
            **{name: said[name] for name in _ATTRIBUTES if name in said},
            **{bound: self._time(claim, bound) for bound in ("valid_from", "valid_to")},
        }
        # A correction by id travels as a successor with the same start, which replaces the whole.
        mode = "observe" if claim["mode"] == "correct" and "supersedes" in said else claim["mode"]
        fields |= {
            "type": "memory",
            "kind": said.get("kind", "note"),
            "text": claim["text"],
            "mode": mode,
            "metadata": metadata,
        }
        return Memory.model_validate(fields | mark if imported else fields)

    def _closing(self, claim: Json, change: Json, together: set[str]) -> End | Retraction | None:
        target = self.records.get(self._record_of.get(claim["target"], ""))
        successors = together & set(claim["sources"]) & self._record_of.keys()
        if not isinstance(target, Memory) or (successors and claim["cause"] in ("supersedes", "correction")):
            return None
        if claim["mode"] == "void":
            whole = self._time(claim, "valid_from") == target.valid_from
            return Retraction.of(target.id) if whole and claim["cause"] != "premise" else None
        if claim["mode"] != "end":
            return None
        valid_to = self._time(claim, "valid_to") or ""
        # The same end, said again after it was retracted, is another record.
        earlier = self._ended_again[digest(target.id, valid_to)]
        record_id = digest("end", target.id, valid_to, sum(seq < change["seq"] for seq in earlier))
        if claim["retracted_in"]:
            earlier.append(claim["retracted_in"])
        if (change["reason"] or "").startswith(f"{REASON} "):
            record_id = next((each for each in change["reason"].split() if len(each) == 16), record_id)
        return End(id=record_id, type="end", target=target.id, valid_to=valid_to)

    def _time(self, claim: Json, bound: str) -> str | None:
        """As precise as it was given."""
        time: str | None = claim[bound]
        if time and (length := _LENGTHS.get(claim[f"{bound}_precision"])):
            return datetime.fromisoformat(time).astimezone(self._zone).isoformat()[:length]
        return time
