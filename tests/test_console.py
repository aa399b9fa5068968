"""The review console, in Chromium, against a real server."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import ADMIN_KEY, Server, claim

MARKUP = "<img src=x onerror=alert(1)>"


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


class Console:
    def __init__(self, chromium, server):
        self.server, self.space, self.faults = server, server.space(), []
        self.page = page = chromium.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("request", lambda sent: sent.url.startswith((server.url, "blob:")) or self.faults.append(sent.url))
        self.dialog = page.get_by_role("dialog")

    def write(self, path, **body):
        return self.space.post(path, json=body).raise_for_status().json()

    def sign_in(self, role="admin", view="search"):
        key = self.server.http.post("/v1/keys", json={"role": role, "spaces": [self.space.space]}).json()
        self.page.goto(f"{self.server.url}/console/#/{self.space.space}/{view}")
        self.page.get_by_label("Key").fill(key["secret"])
        self.page.keyboard.press("Enter")
        self.page.get_by_role("navigation").wait_for()
        return key

    def visit(self, view):
        self.page.goto(f"{self.server.url}/console/#/{self.space.space}/{view}")

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def type(self, label, text):
        self.page.get_by_label(label).first.fill(text)
        self.page.keyboard.press("Enter")

    def decide(self, afterwards):
        expect(self.region("Afterwards").locator(".bar")).to_have_text(afterwards)
        self.type("Reason", "Checked with Mira")
        expect(self.dialog).to_have_count(0)

    def values(self, subject):
        return [each["object"] for each in self.space.get("/knowledge", params={"subject": subject}).json()["items"]]


def opened(chromium, server):
    expect.set_options(timeout=20_000)
    console = Console(chromium, server)
    yield console
    assert console.faults == []


@pytest.fixture
def console(chromium, embedded_server):
    yield from opened(chromium, embedded_server)


@pytest.fixture
def on_each_store(chromium, server):
    yield from opened(chromium, server)


def misled(console):
    console.write("/knowledge", claims=[claim("Mira", "lives_in", "Oslo", "2020")], recorded_at=days_ago(9))
    event = {"text": "What a week. I moved to Lima. More soon!", "author": "Mira", "occurred_at": days_ago(3)}
    console.write("/events", events=[event], actor="chat-bot", reason="Morning chat", recorded_at=days_ago(3))


def test_a_whole_audit(on_each_store):
    console, page = on_each_store, on_each_store.page
    misled(console)
    console.write("/context", query="Mira", actor="travel-agent")
    console.sign_in("reviewer")

    console.type("Words", "Where does Mira live?")
    console.region("Results").get_by_role("link", name="Mira lives in Lima").click()
    lineage = console.region("Lineage")
    expect(lineage.locator(".card.event mark")).to_have_text("I moved to Lima")
    expect(lineage.locator(".card.event")).to_contain_text(re.compile("by chat-bot.*Morning chat"))
    expect(console.region("What depends on it")).to_contain_text("Mira lives in Oslo")
    expect(console.region("Who was served it")).to_contain_text("travel-agent")

    console.press("Reject…")
    expect(console.region("Now").locator(".bar")).to_have_text(["Oslo", "Lima"])
    console.decide(afterwards=["Oslo"])
    expect(page.get_by_text("This is no longer believed.")).to_be_visible()
    picture = console.region("On both time axes")
    expect(picture.locator(".version.replaced")).to_have_count(3)
    picture.locator(".version.current").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Mira lives in Oslo")

    page.get_by_role("link", name="Mira", exact=True).click()
    bars = console.region("Facts over time").locator(".bar")
    expect(bars).to_have_text(["Oslo"])
    console.type("Known at", days_ago(1))
    expect(bars).to_have_text(["Oslo", "Lima"])
    page.reload()
    expect(console.region("Neighbourhood").get_by_role("link", name="Lima", exact=True)).to_be_visible()
    console.type("True at", "2021")
    expect(console.region("Neighbourhood").get_by_role("link", name="Oslo", exact=True)).to_be_visible()
    bars.last.click()
    expect(lineage.locator(".card.event mark")).to_be_visible()
    expect(page.get_by_role("button", name="Reject…")).to_have_count(0)


def test_the_queue_is_worked_by_keyboard_singly_and_in_bulk(console):
    homes = [claim("Bo", "lives_in", city, "2020") for city in ("Oslo", "Pune")]
    console.write("/knowledge", claims=[*homes, claim("Ann", "works_at", "Corvo", "2020")])
    pages = [{"text": f"{name} works at Initech.", "role": "web"} for name in ("Ann", "Cy", "Di", "Ed")]
    console.write("/events", events=pages)
    console.sign_in("reviewer", "review")
    keyboard, queue = console.page.keyboard, console.region("Queue").get_by_role("listitem")

    expect(console.region("Older")).to_contain_text("Oslo")
    keyboard.press("j")
    expect(console.region("Believed")).to_contain_text("Corvo")
    expect(console.region("Proposed").locator("mark")).to_have_text("Ann works at Initech")
    keyboard.press("a")
    console.decide(afterwards=["Corvo", "Initech"])
    expect(console.region("Proposed")).to_contain_text("Cy")
    keyboard.press("c")
    console.dialog.get_by_label("It was").fill("Hooli")
    console.decide(afterwards=["Hooli"])
    expect(queue).to_have_count(3)
    keyboard.press("k")
    keyboard.press("o")
    console.decide(afterwards=["Oslo"])
    expect(queue).to_have_count(2)
    keyboard.press("*")
    keyboard.press("r")
    console.type("Reason", "Gossip")
    expect(console.page.get_by_text("Nothing waits for review")).to_be_visible()
    assert [console.values(name) for name in ("Ann", "Bo", "Cy", "Di")] == [["Initech"], ["Oslo"], ["Hooli"], []]


def test_both_sides_of_a_conflict_can_be_kept(console):
    console.write("/knowledge", claims=[claim("Bo", "guards", each, "2020") for each in ("Gate", "Tower")])
    console.sign_in("reviewer", "review")
    console.press("Keep both")
    console.type("Reason", "")
    expect(console.page.get_by_text("Nothing waits for review")).to_be_visible()
    assert sorted(console.values("Bo")) == ["Gate", "Tower"]


def test_the_journal_is_filtered_and_exported_and_a_closure_reopens(console):
    misled(console)
    console.sign_in("reviewer", "diff?from_valid_at=2021")
    expect(console.region("Differences").get_by_role("listitem")).to_contain_text(["removed", "added"])
    console.visit("journal")
    changes = console.region("Changes").locator("summary")
    expect(changes).to_have_count(2)
    console.page.get_by_label("Cause").select_option("prose")
    console.press("Filter")
    expect(changes).to_have_count(1)
    with console.page.expect_download() as download:
        console.press("Export CSV")
    assert Path(download.value.path()).read_text("utf-8").count("add_") == 1
    changes.click()
    expect(console.region("Before")).to_contain_text("since 2020")
    console.press("Reopen…")
    console.decide(afterwards=["Oslo"])
    assert console.values("Mira") == ["Oslo"]


def test_an_erasure_is_shown_first_and_its_receipt_leads_to_the_source(console):
    misled(console)
    console.sign_in(view="entity/Mira")
    console.region("Facts over time").get_by_role("link", name="Lima").click()
    console.region("Lineage").wait_for()
    for button, status in (("Erase…", ["incomplete"]), ("Erase its sources…", ["complete"] * 2)):
        console.press(button)
        expect(console.dialog).to_contain_text("Lima")
        console.type("to go on", "erase")
        expect(console.region("Receipts").locator(".badge")).to_have_text(status)
    console.visit("health")
    console.press("Verify")
    expect(console.region("Verification")).to_contain_text("intact")
    assert (console.values("Mira"), console.space.get("/events").json()["items"]) == (["Oslo"], [])


def test_a_large_number_keeps_its_digits_and_a_click_after_typing_a_time_counts(console):
    [fact] = console.write("/knowledge", claims=[claim("Bo", "badge", None, "2020", value=2**53 + 1)])["opened"]
    console.space.post("/sessions/end", json={"session": "night", "handoff": "Check the badge."})
    console.sign_in(view=f"item/{fact['id']}")
    console.press("Correct…")
    console.dialog.get_by_label("It was").fill(str(2**53 + 3))
    console.decide(afterwards=[str(2**53 + 3)])
    assert console.space.get("/knowledge").json()["items"][0]["value"] == 2**53 + 3
    expect(console.page.get_by_text("This is no longer believed.")).to_be_visible()
    console.page.get_by_label("True at").fill("2999")
    console.page.get_by_role("link", name="Sessions").click(delay=80)
    expect(console.page).to_have_url(re.compile(r"/sessions\?valid_at=2999"))
    expect(console.region("Sessions")).to_contain_text("Check the badge.")


def test_the_curator_is_run_and_undone(console):
    memories = [{"text": text} for text in ("Oil the gate. It sticks.", "FYI: oil the gate, it sticks")]
    console.write("/memories", memories=memories, interpret=False)
    console.sign_in(view="curation")
    console.press("Run now")
    expect(console.region("Actions")).to_contain_text("They say the same.")
    console.press("Undo the run…")
    console.decide(afterwards=["FYI: oil the gate, it sticks"])
    console.visit("health")
    expect(console.region("Contents")).to_contain_text(re.compile(r"Memories\s*2"))


def test_a_key_is_made_and_revoked(console):
    console.sign_in(view="keys")
    console.press("New key…")
    console.type("Name", "night shift")
    made = console.server.client(console.page.get_by_role("textbox", name="Secret").input_value())
    assert made.get("/v1/spaces").status_code == 200
    console.press("Done")
    console.page.get_by_role("row", name="night shift").get_by_role("button", name="Revoke…").click()
    console.dialog.get_by_role("button", name="Revoke").click()
    expect(console.page.get_by_text("revoked", exact=True)).to_be_visible()
    assert made.get("/v1/spaces").status_code == 401


def test_stored_markup_stays_text_in_every_view_and_a_narrow_screen_needs_no_sideways_scrolling(console):
    console.write("/events", events=[{"id": f"a/{MARKUP}?#%", "text": MARKUP * 20, "author": MARKUP}])
    claims = [claim(MARKUP, "lives_in", f"{MARKUP} {n}", "2020", sources=[f"a/{MARKUP}?#%"]) for n in (1, 2)]
    written = console.write("/knowledge", claims=claims, actor=MARKUP, reason=MARKUP)
    fact, page = written["opened"][0], console.page
    page.set_viewport_size({"width": 380, "height": 800})
    console.sign_in()
    views = ["search", "search?q=onerror", "review", "journal/2", "diff?from_valid_at=2000"]
    for view in (*views, f"entity/{fact['subject_id']}", f"item/{fact['id']}"):
        console.visit(view)
        page.reload()
        expect(page.get_by_role("main")).to_contain_text(MARKUP)
        expect(page.locator(".loading")).to_have_count(0)
        assert page.locator("main img, [role=alert]").count() == 0, view
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 380, view
    page.locator(".card.event .words").click()
    expect(console.region("Text")).to_contain_text(MARKUP * 20)


def test_a_reader_is_offered_no_decision_and_a_bad_time_is_explained(console):
    misled(console)
    key, page = console.sign_in("reader", "entity/Mira"), console.page
    console.region("Facts over time").get_by_role("link", name="Oslo").click()
    expect(console.region("Lineage").locator(".card").first).to_be_visible()
    expect(page.get_by_role("main").get_by_role("button")).to_have_text(["Audit report", "PROV-JSON"])
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Search", "Review", "Journal", "Diff", "Sessions", "Curation", "Jobs", "Health"]
    )
    console.type("True at", "springish")
    expect(page.get_by_role("alert")).to_contain_text("2021-03")
    assert key["secret"] not in page.evaluate("() => JSON.stringify(localStorage)")
    console.server.http.delete(f"/v1/keys/{key['id']}")
    console.visit("jobs")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_the_printed_link_signs_in_once(chromium, tmp_path):
    with Server(tmp_path, {}) as server:
        assert ADMIN_KEY not in server.console_link
        for words in ("There are no spaces yet", "link has been used"):
            page = chromium.new_page()
            page.goto(server.console_link)
            expect(page.get_by_text(words)).to_be_visible(timeout=20_000)
            assert "code=" not in page.url
            assert page.context.cookies() == []


def test_a_session_has_its_keys_reach_and_ends_when_that_is_rotated(embedded_server):
    ours, theirs = embedded_server.space().space, embedded_server.space().space
    key = embedded_server.http.post("/v1/keys", json={"role": "reader", "spaces": [ours]}).json()
    token = embedded_server.client(key["secret"]).post("/console/sessions").json()["token"]
    session = embedded_server.client(token)
    assert [session.get(f"/v1/spaces/{each}").status_code for each in (ours, theirs)] == [200, 403]
    assert [session.post(f"/console/{each}").status_code for each in ("sessions", "codes", "redemptions")] == [
        403,
        403,
        401,
    ]
    _, key_id, expiry, _ = token.split(".")
    for altered in (
        token.replace(key_id, "admin"),
        token.replace(expiry, f"9{expiry}"),
        "session.",
        "session.admin.x.y",
    ):
        assert embedded_server.client(altered).get("/console/me").status_code == 401
    embedded_server.http.post(f"/v1/keys/{key_id}/rotation")
    assert session.get("/console/me").status_code == 401
