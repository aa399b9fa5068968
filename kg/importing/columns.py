"""Which column, template or constant gives each field of a claim."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from kg.errors import Invalid
from kg.importing.table import Options, RowFault
from kg.names import fold_predicate

CONSTANT = "const:"
_OTHER_NAMES = {
    "subject": "entity head subj",
    "predicate": "relation relationship property attribute pred",
    "object": "tail target obj",
    "value": "literal",
    "valid_from": "from start start_date start_time date_from from_date since begin begin_date started started_at "
    "started_on effective_from effective_date valid_at valid_start valid_since",
    "valid_to": "to end end_date end_time date_to to_date until ended ended_at ended_on effective_to invalid_at "
    "valid_end valid_until",
}
_PLAIN = (
    "subject_key object_key mode text kind tags confidence importance cardinality sources metadata supersedes pinned "
    "source_class"
)
_NAMES = {field: [field, *_OTHER_NAMES.get(field, "").split()] for field in (*_OTHER_NAMES, *_PLAIN.split())}
_KNOWN = frozenset(name for names in _NAMES.values() for name in names)
_PLACE = re.compile(r"\{([^{}\"]+)}")
_SHEET_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!)")


def flag(field: str) -> str:
    return "--" + field.removeprefix("valid_").replace("_", "-")


class Source(NamedTuple):
    """One column if there is no `template`; a constant if there are no `columns`."""

    columns: tuple[str, ...]
    template: str | None = None

    def read(self, cells: dict[str, Any]) -> Any:
        for column in self.columns:
            if isinstance(cell := cells.get(column), str) and _SHEET_ERROR.fullmatch(cell):
                raise RowFault(f"{column}: holds the spreadsheet error {cell}")
        if self.template is None:
            return cells.get(self.columns[0])
        if not self.columns:
            return self.template
        if not any(column in cells for column in self.columns):
            return None
        return " ".join(_PLACE.sub(lambda place: str(cells.get(fold_predicate(place[1]), "")), self.template).split())

    def __str__(self) -> str:
        if self.template is None:
            return f"column {self.columns[0]}"
        return self.template if self.columns else f"always {self.template!r}"


def header_score(options: Options, cells: Sequence[str]) -> int:
    # A predicate is mostly a constant. With a second one, a row that has both would outscore the header.
    flags = (given for field, given in options.mapping.items() if field not in ("predicate", "cardinality"))
    asked = {fold_predicate(name) for given in flags for name in _PLACE.findall(given) or [given]}
    return len({fold_predicate(cell) for cell in cells if len(cell) < 200} & (_KNOWN | asked))


def resolve(file: str, header: Sequence[str], options: Options) -> tuple[dict[str, Source], list[str]]:
    """Each field's source, and the columns that nothing reads."""
    columns = [fold_predicate(name) for name in header if name]
    sources = {field: _given(field, given, columns) for field, given in options.mapping.items()}
    # In `--predicate party --object party`, the first can only mean the word.
    if "predicate" in sources and sources["predicate"] in (sources.get("object"), sources.get("value")):
        sources["predicate"] = Source((), options.mapping["predicate"].removeprefix(CONSTANT))
    taken = {column for source in sources.values() for column in source.columns}
    free = [name for name in dict.fromkeys(columns) if name not in {*taken, *map(fold_predicate, options.ignore)}]
    settled = {*sources, *(("object", "value") if {"object", "value"} & sources.keys() else ())}
    for field, names in _NAMES.items():
        found = [field] if field in free else [name for name in free if name in names]
        if field in settled or not found:
            continue
        if len(found) > 1:
            raise Invalid(file, f"{' and '.join(found)} could each be the {field}; choose with {flag(field)}")
        sources[field] = Source((found[0],))
        free.remove(found[0])
    _check(file, columns, sources, free)
    return sources, free


def _given(field: str, given: str, columns: list[str]) -> Source:
    if given.startswith(CONSTANT):
        return Source((), given.removeprefix(CONSTANT))
    if (name := fold_predicate(given)) in columns:
        return Source((name,))
    places = tuple(map(fold_predicate, _PLACE.findall(given)))
    missing = [place for place in places if place not in columns]
    is_time = field in ("valid_from", "valid_to", "recorded_at")
    if missing or (not places and (field.endswith("_key") or (is_time and not re.search(r"\d{4}", given)))):
        raise Invalid(flag(field), f"there is no column {(missing or [given])[0]!r}, only {', '.join(columns)}")
    if not places and field != "predicate" and (near := get_close_matches(name, columns, 1, 0.8)):
        advice = f"write {near[0]} for that column, or {CONSTANT}{given} for the constant"
        raise Invalid(flag(field), f"there is no column {given!r}; {advice}")
    return Source(places, given)


def _check(file: str, columns: list[str], sources: dict[str, Source], unread: list[str]) -> None:
    if twice := [name for source in sources.values() for name in source.columns if columns.count(name) > 1]:
        raise Invalid(file, f"has the column {twice[0]!r} twice")
    lacking = [flag(field) for field in ("subject", "predicate") if field not in sources]
    if not sources.keys() & {"object", "value", "mode", "cardinality"}:
        lacking.append("--object (or --value)")
    if lacking or not any(source.columns for source in sources.values()):
        seen = ", ".join(name[:40] for name in columns[:40])
        advice = f"give a column or a constant with {' and '.join(lacking)}" if lacking else "map one of them"
        raise Invalid(
            file, f"has no header row that says what a claim is made of. Its columns seem to be: {seen}; {advice}"
        )
    # To pass over a misspelt date column would change every period without a word.
    for field in ("valid_from", "valid_to"):
        names = [name for name in _NAMES[field] if "_" in name]
        for column in unread if field not in sources else ():
            if column.startswith(tuple(names)) or get_close_matches(column, names, 1, 0.85):
                advice = f"pass {flag(field)} '{column}' if it is, or --ignore '{column}'"
                raise Invalid(file, f"has a column {column!r} that may be the {field}; {advice}")
