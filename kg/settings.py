"""The `KG_*` settings of a process that owns a store. See docs/operations.md."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kg.errors import Invalid
from kg.stores.base import Store

_NUMBERS = {
    **dict.fromkeys(("index_mb", "workers", "backup_keep"), r"\d+"),
    **dict.fromkeys(("llm_timeout", "lease_seconds", "backup_hours", "rate_limit"), r"\d+(\.\d+)?"),
}


@dataclass(frozen=True)
class Settings:
    data: Path
    heap: str = "4g"
    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: str = field(default="", repr=False)
    neo4j_database: str | None = None
    neo4j_browser: str | None = None
    neo4j_browser_dbms: str | None = None
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    embedding_url: str | None = None
    embedding_key: str = field(default="", repr=False)
    rerank_model: str = "Xenova/ms-marco-MiniLM-L-6-v2"
    index_mb: str = "400"
    llm_url: str | None = None
    llm_model: str | None = None
    llm_key: str = field(default="", repr=False)
    llm_timeout: str = "300"
    backup_dir: str | None = None
    backup_hours: str = "24"
    backup_keep: str = "7"
    allowed_hosts: str = ""
    allowed_origins: str = ""
    rate_limit: str = "1000"
    log_level: str = "warning"
    workers: str = "2"
    lease_seconds: str = "30"

    @classmethod
    def from_environment(cls, data: Path, environment: Mapping[str, str] = os.environ) -> "Settings":
        names = (name for name in cls.__dataclass_fields__ if name != "data")
        given = {name: value for name in names if (value := environment.get(f"KG_{name.upper()}"))}
        for name in given.keys() & _NUMBERS.keys():
            if not re.fullmatch(_NUMBERS[name], given[name].strip()):
                raise Invalid(f"KG_{name.upper()}", f"must be a number, such as {getattr(cls, name)}")
        return cls(data, **given)

    def open_store(self) -> Store:
        # Imported here, since each driver is slow to load and a process needs only one.
        if self.neo4j_uri:
            from kg.stores.neo4j import Neo4jStore

            return Neo4jStore(self.neo4j_uri, self.neo4j_user, self.neo4j_password, self.neo4j_database)
        from kg.stores.embedded import EmbeddedStore

        return EmbeddedStore(self.data / "graph", self.heap)
