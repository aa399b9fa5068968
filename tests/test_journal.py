"""The journal's filters, and the exports of it and of lineage."""

import csv
import io

import pytest
from prov.model import ProvActivity, ProvDocument, ProvEntity

from tests.support import claim

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def story(space):
    space.say(claim("Mira", "lives_in", "Oslo", "2020"), actor="hr", recorded_at="2024-01")
    space.say(claim("Bo", "lives_in", "Pune", "2020"), actor="=cmd()", reason="+1, Łódź", recorded_at="2024-02")
    event = {"id": "chat 1/é", "text": f"I moved to Lima. {MARKUP}", "author": "Mira", "occurred_at": "2024-03"}
    moved = space.add_events(events=[event], actor="bot", recorded_at="2024-03")
    space.reject(ids=[space.find_knowledge(subject="Bo")["items"][0]["id"]], reason="Hearsay")
    return moved["opened"][0]["id"]


@pytest.mark.parametrize(
    ("wanted", "numbers"),
    [
        ({"actor": "hr"}, [1]),
        ({"since": "2024-02", "until": "2024-03"}, [2]),
        ({"entity": "mira"}, [1, 3]),
        ({"entity": "Bo", "order": "newest"}, [4, 2]),
        ({"entity": "Nobody"}, []),
        ({"cause": "prose"}, [3]),
        ({"cause": "rule"}, [3]),
        ({"cause": "reviewer"}, [4]),
        ({"cause": "model"}, []),
    ],
)
def test_the_journal_is_filtered(space, story, wanted, numbers):
    assert [change["seq"] for change in space.all_pages("find_changes", limit=1, **wanted)] == numbers


def test_a_change_shows_before_and_after(space, story):
    found = space.get_change(seq=3)
    assert [(each["object"], each["valid_to"]) for each in found["before"]] == [("Oslo", None)]
    assert {each["object"]: bool(each["valid_to"]) for each in found["after"]} == {"Oslo": True, "Lima": False}
    assert sorted(each["type"] for each in found["recorded"]) == ["claim", "event"]


def test_the_journals_cells_stay_text_in_a_spreadsheet(space, story):
    rows = list(csv.DictReader(io.StringIO(space.export_journal()["text"].removeprefix("\ufeff"))))
    assert [row["seq"] for row in rows] == ["1", "2", "3", "4"]
    assert (rows[1]["actor"], rows[1]["reason"]) == ("'=cmd()", "'+1, Łódź")
    assert ("Lima" in rows[2]["opened"], "Oslo" in rows[2]["closed"]) == (True, True)


def test_lineage_reads_as_prov_in_an_independent_library(space, story):
    document = ProvDocument.deserialize(content=space.export_lineage(id=story)["text"], format="json")
    labels = [str(each.label) for each in document.get_records(ProvEntity)]
    traced = (space.get_lineage(id=story, direction=each)["nodes"] for each in ("sources", "derived"))
    assert len(labels) == len({node["id"] for nodes in traced for node in nodes})
    assert any(label.startswith("I moved to Lima.") for label in labels)
    assert [each.get_startTime().month for each in document.get_records(ProvActivity)] == [1, 3]
    assert "wasDerivedFrom(" in document.get_provn()


def test_the_audit_report_needs_nothing_else_and_shows_markup_as_text(space, story, chromium, tmp_path):
    report = tmp_path / "report.html"
    report.write_text(space.export_lineage(id=story, format="html")["text"], encoding="utf-8")
    page, requested = chromium.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri())
    assert requested == [report.as_uri()]
    assert page.locator("script").count() == 0
    assert [each for each in (MARKUP, "bot", "Lima") if each not in page.inner_text("body")] == []
