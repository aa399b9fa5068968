"""The manual's examples run, and give what it says."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.scripted_model import ScriptedModel
from docs import reference
from kg import demo
from tests.support import KG, claim, clean_environment

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text("utf-8") for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}


def blocks(language):
    found = [
        (name, block) for name, text in PAGES.items() for block in re.findall(rf"```{language}\n(.*?)```", text, re.S)
    ]
    return [pytest.param(block, id=name) for name, block in found]


@pytest.mark.parametrize("script", blocks("sh"))
def test_a_shell_example_prints_what_its_comments_say(script, kg, tmp_path):
    checked = re.sub(r"(?m)^(kg .*?) +# (.*)$", r"said=$(\1); grep -F '\2' <<<$said", script)
    environment = clean_environment(**kg.settings, PATH=f"{Path(KG).parent}{os.pathsep}{os.environ['PATH']}")
    subprocess.run(["bash", "-e", "-c", checked], cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize("script", blocks("python"))
def test_a_python_example_runs(script, kg, tmp_path):
    with ScriptedModel() as model:
        environment = clean_environment(
            **kg.settings, OPENAI_BASE_URL=model.settings["KG_LLM_URL"], OPENAI_API_KEY="none"
        )
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize("store_environment", ["neo4j"], indirect=True)
@pytest.mark.parametrize("query", blocks("cypher"))
def test_the_analysts_query_runs_on_the_demo(engine, query):
    demo.create(engine)
    assert {"fact": "Mira lives in Oslo, 2020 to 2024-02"} in engine.store.read_text(query, {})


def test_the_worked_table_of_the_time_rules(space):
    rows = re.findall(r"^\| `(\w+) ([A-Z]\w+) ([\d ]+)` \| (.*) \|$", PAGES["time-rules.md"], re.M)
    assert len(rows) > 3
    for mode, city, years, expected in rows:
        bounds = [None, years] if mode == "end" else years.split()
        space.say(claim("Mira", "lives_in", city, *bounds, mode=mode))
        assert [(space.values("Mira", valid_at=year) or ["-"])[0] for year in range(2020, 2025)] == expected.split(
            " | "
        )


def test_the_reference_page_is_up_to_date():
    assert PAGES["reference.md"] == reference.page(), "run `make reference`"


def test_every_link_between_pages_leads_somewhere():
    for name, text in PAGES.items():
        for page, anchor in re.findall(r"\]\((?:docs/)?([\w-]+\.md)?(?:#([\w-]+))?\)", text):
            headings = re.findall(r"(?m)^#+ (.*)", PAGES[page or name])
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ], (name, page, anchor)
