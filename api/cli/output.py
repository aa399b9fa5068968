"""Tables and trees for a terminal. Stored text is shown as text: it cannot move the cursor or fake a row."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.cells import cell_len, chop_cells

Json = dict[str, Any]
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_NARROWEST = 16
_WIDEST_PADDING = 80


def plain(value: object) -> str:
    text = "" if value is None else str(value)
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def as_json(reply: object) -> None:
    print(json.dumps(reply, indent=2, ensure_ascii=(sys.stdout.encoding or "").lower() != "utf-8"))


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Empty columns are left out. On a terminal the widest column wraps; nothing is ever cut off."""
    cells = [[plain(cell) for cell in row] for row in rows]
    used = [column for column in range(len(headings)) if any(row[column] for row in cells)]
    cells = [[row[column] for column in used] for row in ([heading.upper() for heading in headings], *cells)]
    widths = [min(max(cell_len(row[column]) for row in cells), _WIDEST_PADDING) for column in range(len(used))]
    widest = widths.index(max(widths)) if widths else 0
    wraps = sys.stdout.isatty()
    if wraps and widths:
        room = shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths) + widths[widest]
        widths[widest] = min(widths[widest], max(room, 2 * _NARROWEST))
    for row in cells if used else ():
        for number, part in enumerate((chop_cells(row[widest], widths[widest]) if wraps else []) or [row[widest]]):
            line = [part if column == widest else "" if number else cell for column, cell in enumerate(row)]
            print(
                "  ".join(
                    cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
                ).rstrip()
            )


def when(instant: str | None) -> str:
    """To the second."""
    return re.sub(r"\.\d+", "", instant or "")


def value_of(item: Json) -> str:
    if item["object"] is not None or item["value"] is None:
        return item["object"] or "(every value)"
    return json.dumps(item["value"], ensure_ascii=False)


def words(item: Json) -> str:
    """What a version or claim says."""
    if item.get("predicate"):
        return f"{item['subject']} {item['predicate']} {value_of(item)}"
    return f'"{item["text"]}"' if item["text"] else "(the whole topic)"


def flags(item: Json) -> str:
    return ", ".join(flag for flag in ("contested", "pinned") if item.get(flag))


def facts(items: list[Json], recorded: bool = False) -> None:
    def row(item: Json) -> list[object]:
        is_memory = item["type"] == "memory"
        said = (
            [item["topic"], item["kind"], item["text"]]
            if is_memory
            else [item["subject"], item["predicate"], value_of(item)]
        )
        times = [when(item["recorded_from"]), when(item["recorded_to"])] if recorded else ["", ""]
        return [*said, item["period"], *times, flags(item), item["id"]]

    names = ["topic", "kind", "text"] if items and items[0]["type"] == "memory" else ["subject", "predicate", "value"]
    table([*names, "valid", "recorded", "replaced", "note", "id"], map(row, items))


def claims(items: list[Json]) -> None:
    table(
        ["held", "valid", "quote", "why", "id"],
        ([words(each), each["period"], each["quote"], each["held"], each["id"]] for each in items),
    )


def jobs(items: list[Json]) -> None:
    def row(job: Json) -> list[object]:
        cost = [job["model_calls"], job["input_tokens"] + job["output_tokens"]]
        return [
            job["id"],
            job["kind"],
            job["state"],
            job["session"],
            len(job["ids"]),
            *cost,
            job["error"] or " ".join(job["notices"]),
        ]

    table(["id", "kind", "state", "session", "items", "calls", "tokens", "note"], map(row, items))


def write_reply(reply: Json) -> None:
    change, made = reply["change"], "".join(f" {each}" for each in reply["ids"])
    print(plain(f"Change {change['seq']}, recorded {when(change['recorded_at'])}{made and ':'}{made}"))
    rows = [
        ["removed" if item["recorded_to"] else effect, words(item), item["period"], flags(item), item["id"]]
        for effect in ("opened", "closed")
        for item in reply[effect]
    ]
    table(["effect", "fact", "valid", "note", "id"], rows)
    for conflict in reply["conflicts"]:
        print(plain(f"Conflict {conflict['id']} ({conflict['kind'].replace('_', ' ')}): {conflict['settle']}"))
    claims(reply["held"])
    for secret in reply["redacted"]:
        note(f"A secret ({secret['kind'].replace('_', ' ')}) in {secret['field']} was replaced before it was stored.")
    for notice in reply["notices"]:
        note(notice)
    if reply["truncated"]:
        note("Not all is listed; `kg diff` shows the rest.")
