"""The store that a migration fills: a Neo4j by its address, or the embedded one of a data folder."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from kg.client.folder import DataFolder
from kg.engine import ADMIN, Call
from kg.errors import Invalid
from kg.schemas.audit import Restore
from kg.settings import Settings
from kg.stores.base import Row
from kg.transfer.restoring import restore
from kg.wiring import open_engine


class Target:
    def __init__(self, where: str, environment: Mapping[str, str]) -> None:
        if where.startswith("http"):
            raise Invalid("--to", "give a Neo4j address such as bolt://localhost:7687, or a data folder")
        settings = {"KG_EMBEDDING_MODEL": "off", "KG_WORKERS": "0"}
        self._scratch = tempfile.TemporaryDirectory()
        folder = DataFolder(self._scratch.name if "://" in where else where)
        if "://" in where:
            logins = {
                f"KG_NEO4J_{name}": environment.get(f"KG_TO_{name}", "") for name in ("USER", "PASSWORD", "DATABASE")
            }
            settings |= logins | {"KG_NEO4J_URI": where}
        folder.create()
        self._engine = open_engine(Settings.from_environment(folder.path, settings))

    def take_space(self, space: Row, file: Path) -> bool:
        """False if an earlier run has copied it."""
        if any((head.name, head.hash) == (space["name"], space["hash"]) for head in self._engine.heads()):
            return False
        with file.open("rb") as lines:
            restore(Call(self._engine, ADMIN, space["name"]), Restore().reading(lines))
        return True

    def take_keys(self, keys: list[Row], receipts: list[Row]) -> None:
        self._engine.store.write(
            lambda run: (run("admin/put_keys", keys=keys), run("audit/put:Erasure", rows=receipts))
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.close()
        self._scratch.cleanup()
