"""The console's pages in Chromium, verification and erasure, as a space grows: `python -m benchmarks.audit`."""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks import doors
from benchmarks.core import BLOCK, block
from benchmarks.doors import Rest, print_table, seconds

_ROUNDS = 7
# Resolves once the view that the address names has no part still loading.
_SHOW = """async (address) => {
  const [started, old] = [performance.now(), document.querySelector("main")];
  location.hash = address;
  do await new Promise((done) => setTimeout(done));
  while (document.querySelector("main") === old || document.querySelector(".loading"));
  if (document.querySelector(".failure")) throw new Error(document.querySelector(".failure").textContent);
  return performance.now() - started;
}"""


def _views(rest: Rest, number: int) -> dict[str, str]:
    person = f"Person {number * 131}"
    fact = rest("get_timeline", {"subject": person, "predicate": "lives_in"})["items"][0]["id"]
    return {
        "search": f"search?q=Where does {person} live",
        "entity": f"entity/{person}",
        "fact": f"item/{fact}",
        "first page": "search",
        "review": "review",
        "journal": "journal",
        "journal of an entity": f"journal?entity={person}",
        "a change of 1,000 claims": f"journal/{number + 1}",
        "diff": f"diff?from_valid_at={2010 + number}",
    }


def _times(page: Page, rest: Rest, size: int) -> dict[str, float]:
    taken: dict[str, list[float]] = {}
    for number in range(_ROUNDS):
        for name, view in _views(rest, number).items():
            taken.setdefault(f"{name}, ms", []).append(page.evaluate(_SHOW, f"#/{rest.space}/{view}"))
    erasure = {"entities": [f"Person {size // 10 - 1}"]}
    return {name: statistics.median(each) for name, each in taken.items()} | {
        "verify, s": seconds(rest, "verify", {}),
        "erase an entity: dry run, s": seconds(rest, "erase", erasure),
        "erase an entity, s": seconds(rest, "erase", erasure | {"dry_run": False}),
    }


def measure(page: Page, name: str, settings: dict[str, str], sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder, doors.served(Path(folder), settings | doors.NO_MODEL) as (rest, pid):
        page.goto(f"http://127.0.0.1:{rest.port}/console/")
        page.get_by_label("Key").fill(rest.key)
        page.keyboard.press("Enter")
        page.get_by_role("navigation").wait_for()
        columns = []
        for loaded, size in zip([0, *sizes], sizes, strict=False):
            for batch in (each for number in range(loaded // BLOCK, size // BLOCK) for each in block(number)):
                rest("add_knowledge", {"claims": batch})
            columns.append(_times(page, rest, size) | {"the server's peak, MB": doors.peak_bytes(pid) / 1e6})
    rows = [[each, *(f"{column[each]:,.{int(each.endswith(', s'))}f}" for column in columns)] for each in columns[0]]
    print_table([name, *(f"{size:,} claims" for size in sizes)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--store", choices=list(doors.stores()))
    arguments = parser.parse_args()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name, settings in doors.stores().items():
            if arguments.store in (None, name):
                measure(page, name, settings, arguments.sizes)


if __name__ == "__main__":
    main()
