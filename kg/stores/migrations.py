"""The stored format, and the steps that bring an older store up to it."""

from collections.abc import Callable, Sequence

from kg.errors import NewerFormat
from kg.stores.base import Store, cypher

Migration = Callable[[Store], None]


def _define(name: str) -> Migration:
    return lambda store: store.define([part.strip() for part in cypher(name).split(";") if part.strip()])


# Append only: step N makes format N. A step must be safe to repeat, since a kill may come before it is noted.
MIGRATIONS: Sequence[Migration] = (_define("schema/format_1"),)


def migrate(store: Store, migrations: Sequence[Migration] = MIGRATIONS) -> None:
    stored = max((row["version"] for row in store.read("schema/stored_format")), default=0)
    if stored > len(migrations):
        raise NewerFormat(
            f"this store has format {stored}, and this release reads formats up to {len(migrations)}; "
            "upgrade Erstwhile. The store was not changed"
        )
    for version in range(stored + 1, len(migrations) + 1):
        migrations[version - 1](store)
        store.write(lambda run, version=version: run("schema/note_format", version=version))  # type: ignore[misc]
