"""How the time and memory of `kg import` grow with the file: `python -m benchmarks.importing [ROWS]`. Needs Linux."""

import csv
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from openpyxl import Workbook

from benchmarks.doors import KG, NO_MODEL, Rest, peak_bytes, served

_HEADER = ("subject", "predicate", "object", "valid_from")


def _rows(count: int) -> Iterator[tuple[str, ...]]:
    """Five moves for each person."""
    return ((f"Person {n // 5}", "lives_in", f"Town {n * 7 % 500}", f"{2000 + n % 5}-03-14") for n in range(count))


def _write(path: Path, count: int) -> Path:
    if path.suffix == ".xlsx":
        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in (_HEADER, *_rows(count)):
            sheet.append(row)
        book.save(path)
        return path
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows((_HEADER, *_rows(count)))
        else:
            json.dump([dict(zip(_HEADER, row, strict=True)) for row in _rows(count)], file)
    return path


def _import(rest: Rest, path: Path) -> tuple[float, int]:
    """The command's seconds and peak bytes, into a new space."""
    command = [KG, "import", str(path), "--space", path.name]
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(command, env=rest.environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            # A process that has just ended has no memory to report.
            with suppress(ValueError, OSError):
                peak = peak_bytes(process.pid)
            time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{path.name} did not load")
    return time.perf_counter() - started, peak


def main(rows: int) -> None:
    print(
        f"| Format | {rows:,} rows | {10 * rows:,} rows | Ratio | Peak memory of the command |\n|---|---|---|---|---|"
    )
    for suffix in (".csv", ".json", ".xlsx"):
        with tempfile.TemporaryDirectory() as folder, served(Path(folder, "data"), NO_MODEL) as (rest, _):
            # The first import warms the server up, which would otherwise flatter the ratio.
            _, (short, little), (long, much) = (
                _import(rest, _write(Path(folder, name + suffix), count))
                for name, count in (("warm", rows), ("small", rows), ("large", 10 * rows))
            )
        memory = f"{little / 2**20:.0f} and {much / 2**20:.0f} MiB"
        print(f"| {suffix[1:]} | {short:.1f} s | {long:.1f} s | {long / short:.1f} | {memory} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5000)
