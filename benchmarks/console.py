"""The console's pages in Chromium, each timed until no part of it is loading."""

import shutil
import statistics
from collections import defaultdict
from collections.abc import Callable

from playwright.sync_api import sync_playwright

from benchmarks.cases import THEN, Scene
from benchmarks.doors import Rest
from benchmarks.world import GAUGE, HUB

_ROUNDS = 5
_SHOW = """async (address) => {
  const [started, old] = [performance.now(), document.querySelector("main")];
  location.hash = address;
  do await new Promise((done) => setTimeout(done));
  while (document.querySelector("main") === old || document.querySelector(".loading"));
  if (document.querySelector(".failure")) throw new Error(document.querySelector(".failure").textContent);
  return performance.now() - started;
}"""
_PAGES: dict[str, Callable[[Scene], str]] = {
    "A search": lambda scene: f"search?q={scene.question()}",
    "An entity": lambda scene: f"entity/{scene.person()}",
    "A hub": lambda scene: f"entity/{HUB}",
    "An entity with a long history": lambda scene: f"entity/{GAUGE}",
    "A fact with its lineage": lambda scene: f"item/{scene.fact()}",
    "The first page": lambda scene: "search",
    "The journal of an entity": lambda scene: f"journal?entity={scene.person()}",
    "A change of 1,000 claims": lambda scene: "journal/5",
    "A diff of the whole space": lambda scene: f"diff?from_valid_at={THEN}",
}
_PLAIN_PAGES = ("review", "journal", "curation", "health", "jobs", "sessions", "erasures", "keys")


def page_times(rest: Rest, scene: Scene) -> dict[str, float]:
    taken: dict[str, list[float]] = defaultdict(list)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{rest.url}/console/")
        page.get_by_label("Key").fill(rest.key)
        page.keyboard.press("Enter")
        page.get_by_role("navigation").wait_for()
        for _ in range(_ROUNDS):
            addresses = {name: address(scene) for name, address in _PAGES.items()}
            for name, address in (addresses | {each.capitalize(): each for each in _PLAIN_PAGES}).items():
                taken[name].append(page.evaluate(_SHOW, f"#/{rest.space}/{address}"))
    return {name: statistics.median(each) for name, each in taken.items()}
