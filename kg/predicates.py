"""What a predicate means: first by the space's declarations, then by the built-in vocabulary."""

import threading
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Literal

from kg import ids
from kg.stores.base import Row, Run

Cardinality = Literal["one", "many"]


@dataclass(frozen=True, slots=True)
class Meaning:
    name: str
    source: Literal["space", "vocabulary", "undeclared"]
    cardinality: Cardinality | None = None
    stands_for: str | None = None
    inverse: bool = False
    opposite: str | None = None

    @classmethod
    def from_row(cls, row: Row) -> "Meaning":
        return cls(
            row["name"],
            row["source"],
            row.get("cardinality"),
            row.get("stands_for"),
            row["inverse"],
            row.get("opposite"),
        )


@cache
def vocabulary() -> dict[str, Meaning]:
    meanings = {}
    for name, entry in tomllib.loads(resources.files("kg").joinpath("vocabulary.toml").read_text("utf-8")).items():
        meanings[name] = Meaning(name, "vocabulary", entry["cardinality"], opposite=entry.get("opposite"))
        for other in entry.get("synonyms", ()):
            meanings[other] = Meaning(other, "vocabulary", stands_for=name)
        for other in entry.get("inverses", ()):
            # Its own cardinality applies to literal values, which cannot be turned round.
            meanings[other] = Meaning(other, "vocabulary", "many", stands_for=name, inverse=True)
    return meanings


def built_in(name: str) -> Meaning:
    return vocabulary().get(name) or Meaning(name, "undeclared")


class Declarations:
    """This process's copy of one space's declarations. They are only ever appended to, so it cannot go stale."""

    def __init__(self, space: str) -> None:
        self._space = space
        self._by_name: dict[str, list[tuple[int, Meaning]]] = {}
        self._seq = 0
        self._updating = threading.Lock()

    def catch_up(self, run: Run, seq: int) -> None:
        with self._updating:
            if seq > self._seq:
                after, before = (
                    f"{self._space}/{ids.after_change(ids.DECLARATION, each)}" for each in (self._seq, seq)
                )
                for row in run("reads/declarations", after=after, before=before):
                    node = row["node"]
                    self._by_name.setdefault(node["name"], []).append((node["recorded_from"], Meaning.from_row(node)))
                self._seq = seq

    def recorded(self, name: str, known_at: int) -> tuple[int, Meaning] | None:
        """The declaration that stood at that time, and when it was recorded."""
        return next((entry for entry in reversed(self._by_name.get(name, ())) if entry[0] <= known_at), None)

    def meaning(self, name: str, known_at: int) -> Meaning:
        entry = self.recorded(name, known_at)
        return entry[1] if entry else built_in(name)

    def names(self) -> list[str]:
        return sorted(self._by_name)
