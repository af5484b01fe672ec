import re
import threading
from datetime import date
from html import unescape

import lxml.html
import pytest
from live_app import serving
from scripted_team import part
from support import wait_until

from oddsmith.web.deadlines import deadline_in

DRAFT = {"prompt": "Will the tunnel open soon?"}


def confirmed(client, draft=DRAFT):
    """The contract's form as a browser would send it back."""
    shown = client.post("/ask", data=draft).text
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w*)"', shown))
    ticked = re.findall(r'name="forecasters" value="([^"]+)" checked', shown)
    return draft | hidden | {"forecasters": ticked, "launch": "true"}


@pytest.mark.slow
def test_a_draft_comes_back_as_a_contract_and_records_nothing(client, library):
    shown = client.post("/ask", data={"prompt": "Who wins soon: Acme or Borealis?"}).text
    assert "<option selected>categorical</option>" in shown
    assert "Acme\nBorealis</textarea>" in shown
    assert all(words in shown for words in ("“soon” is vague", "no criteria", "not models"))
    assert library.verify().records == 0


@pytest.mark.slow
def test_ones_own_forecast_is_recorded_first_and_launching_twice_runs_once(team, client, library):
    order = confirmed(client) | {"own_forecast": "70%"}
    first, second = (client.post("/ask", data=order, follow_redirects=False) for _ in range(2))
    assert first.headers["location"] == second.headers["location"]
    [run] = library.runs().runs
    assert [f.forecaster for f in library.show(run.question_ids[0]).forecasts] == ["me"]
    with library.working():
        stream = client.get(f"/runs/{run.id}/events").text
    assert "thinks 46%" in stream
    assert stream.rstrip().endswith('"finished"')
    seen = re.findall(r"^id: (\d+)", stream, re.M)
    rest = client.get(f"/runs/{run.id}/events", headers={"Last-Event-ID": seen[-2]}).text
    assert re.findall(r"^id: (\d+)", rest, re.M) == seen[-1:]


def test_a_dearer_order_than_was_shown_is_shown_again(team, client, library):
    reply = client.post("/ask", data=confirmed(client) | {"depth": "deep"})
    assert ("altered the likely cost" in reply.text, library.runs().total) == (True, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"own_forecast": "lots"}, "Your forecast"),
        ({"max_cost": "cheap"}, "Cost cap"),
        ({"max_cost": "-2", "own_forecast": "70%"}, "Cost cap"),
        ({"type": "thresholded"}, "needs 2 to 50 thresholds"),
        ({"resolution_date": "2030-13-45"}, "resolution_date"),
        ({"evidence": "../.."}, "folder `files`"),
        ({"forecasters": []}, "at least one"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(client, library, change, message):
    reply = client.post("/ask", data=confirmed(client) | {"criteria": "<b>Mine</b>"} | change)
    assert (reply.status_code, message in unescape(reply.text)) == (400, True)
    assert "&lt;b&gt;Mine&lt;/b&gt;</textarea>" in reply.text
    assert library.verify().records == 0


@pytest.mark.slow
def test_a_run_can_be_cancelled_and_a_stopped_worker_repeats_nothing(team, server, client, library):
    released = threading.Event()
    team.says["skeptic"] = lambda request: released.wait(60) and {}
    kept, dropped = (library.submit(f"Will {name} open?") for name in ("A", "B"))
    assert "cancelled" in client.post(f"/runs/{dropped.id}/cancel").text
    with library.working():
        wait_until(lambda: "skeptic" in map(part, server.requests))
        assert "Cancel the run" in client.get(f"/runs/{kept.id}").text
        threading.Timer(0.5, released.set).start()
    assert library.run(kept.id).status == "interrupted"
    with library.working():
        wait_until(lambda: library.run(kept.id).is_over)
    assert (library.run(kept.id).result.answered, len(server.requests)) == (1, 6)


@pytest.mark.parametrize(
    ("wording", "deadline"),
    [
        ("by 2028-06-30", "2028-06-30"),
        ("on the day, by 30th June 2028", "2028-06-30"),
        ("by Sept. 3, 2028", "2028-09-03"),
        ("before 2028-06-30", "2028-06-29"),
        ("in February 2028", "2028-02-29"),
        ("before March 2029", "2029-02-28"),
        ("before 2030", "2029-12-31"),
        ("by 2028-06-30, and close by the end of 2029", "2029-12-31"),
        ("after 2028-06-30", None),
        ("as it did in 2019", None),
        ("by 31 June 2028", None),
        ("in 2028/29", None),
        ("by 2050.5 points", None),
    ],
)
def test_a_deadline_is_read_from_the_wording(wording, deadline):
    found = deadline_in(f"Will it open {wording}?", date(2027, 1, 1))
    assert (found and found.isoformat()) == deadline


def test_the_contract_offers_that_deadline_only_at_first(client):
    draft = {"prompt": "Will it open by 30 June 2128?"}
    offered = client.post("/ask", data=draft).text
    assert ('value="2128-06-30"' in offered, "no resolution date" in offered) == (True, False)
    for chosen in ({"resolution_date": "2129-01-01"}, {"key": "cleared", "forecasters": "fox"}):
        assert "2128-06-30" not in client.post("/ask", data=draft | chosen).text


def test_ones_own_forecast_and_the_launch_stand_or_fall_together(team, client, library):
    order = confirmed(client) | {"own_forecast": "70%"}
    reply = client.post("/ask", data=order | {"max_cost": "2"})  # on an unpriced model
    assert (reply.status_code, 'value="70%"' in reply.text) == (400, True)
    assert library.verify().records == 0
    library.record(DRAFT, "60%")
    shown = client.post("/ask", data=order).text
    assert ("a forecast of yours already" in shown, "--update" in shown) == (True, False)
    assert library.runs().total == 0


def form_of(reply):
    """Every field of the contract, as a browser would send it."""
    page = lxml.html.fromstring(reply.text)
    [form] = page.xpath('//form[@action="/ask"]')
    return dict(form.form_values()) | {"forecasters": "fox", "launch": "true"}


def launched(library):
    [listed] = library.questions().questions
    return library.show(listed.id).question


@pytest.mark.slow
@pytest.mark.parametrize(
    ("drafted", "reworded", "term", "right"),
    [
        ("Who: Acme, Borealis or Cirrus?", "Who: Acme or Echo?", "categories", ("Acme", "Echo")),
        ("Acme, Borealis or Cirrus?", "Acme or Echo?", "categories", ("Acme", "Echo")),
        ("If it rains, will it flood?", "If it snows, will it flood?", "condition", "it snows"),
        ("Will it open in 2127?", "Will it open in 2128?", "resolution_date", date(2128, 12, 31)),
        ("Will it open?", "Will it open in 2128?", "resolution_date", date(2128, 12, 31)),
        ("Will trips exceed 5 or 9?", "Will trips exceed 6 or 8?", "thresholds", None),
    ],
)
def test_filled_in_terms_follow_the_wording(client, library, drafted, reworded, term, right):
    form = form_of(client.post("/ask", data={"prompt": drafted}))
    client.post("/ask", data=form | {"prompt": reworded})
    right = right or library.prepare(reworded).question.thresholds
    assert getattr(launched(library), term) == right


@pytest.mark.slow
def test_a_new_type_is_shown_before_it_is_launched(client, library):
    form = form_of(client.post("/ask", data={"prompt": "Will it open?"}))
    reply = client.post("/ask", data=form | {"prompt": "When will it open?"})
    assert ("“Type” has changed" in reply.text, library.verify().records) == (True, 0)
    client.post("/ask", data=form_of(reply))
    assert launched(library).type == "date"


@pytest.mark.slow
def test_ones_own_terms_are_kept_and_flagged_when_the_wording_leaves_them(client, library):
    form = form_of(client.post("/ask", data={"prompt": "Who wins: Acme or Borealis?"}))
    changes = {"prompt": "Who wins: Acme or Echo?", "categories": "Acme\r\nZenith"}
    reply = client.post("/ask", data=form | changes)
    assert "set to Acme, Zenith, but the wording gives Acme, Echo" in reply.text
    assert library.verify().records == 0
    client.post("/ask", data=form_of(reply))
    assert launched(library).categories == ("Acme", "Zenith")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("drafted", "reworded"),
    [
        ("Who will win the contract?", "Who will win the contract, Delta or Echo?"),
        ("Who will win the Cup?", "Who will win the Cup, Delta or Echo?"),
        ("Who will win now that Acme has bid?", "Who will win now that Echo has bid?"),
    ],
)
def test_typed_options_that_a_new_wording_leaves_are_flagged(client, library, drafted, reworded):
    form = form_of(client.post("/ask", data={"prompt": drafted}))
    checked = client.post("/ask", data=form | {"categories": "Acme\r\nBorealis", "launch": "false"})
    reply = client.post("/ask", data=form_of(checked) | {"prompt": reworded})
    assert ("“Options”" in reply.text, library.verify().records) == (True, 0)


@pytest.mark.slow
def test_typed_options_that_leave_out_one_in_the_wording_are_flagged_once(client, library):
    form = form_of(client.post("/ask", data={"prompt": "Delta or Echo?"}))
    reply = client.post("/ask", data=form | {"categories": "Acme\r\nEcho"})
    assert ("the wording gives Delta, Echo" in reply.text, library.verify().records) == (True, 0)
    client.post("/ask", data=form_of(reply))
    assert launched(library).categories == ("Acme", "Echo")


@pytest.mark.slow
def test_a_headline_on_record_is_drafted_with_its_type_and_options(client, library):
    library.record({"prompt": "League winner", "options": ["A", "B"]}, "A: 60%, B: 40%")
    form = form_of(client.post("/ask", data={"prompt": "League winner"}))
    assert (form["type"], form["categories"].split()) == ("categorical", ["A", "B"])


def test_a_draft_that_lacks_its_options_shows_the_box_for_them(client, library):
    form = form_of(client.post("/ask", data={"prompt": "Who will win the league?"}))
    assert form["type"] == "categorical"  # which is what shows the box
    client.post("/ask", data=form | {"categories": "Oslo\nBergen"})
    assert launched(library).categories == ("Oslo", "Bergen")


@pytest.mark.slow
def test_a_browser_shows_the_options_box_and_follows_a_rewording(tab, library):
    with serving(library) as url:
        tab.goto(url)
        tab.fill("#prompt", "Who will win the league?")
        with tab.expect_response("**/ask"):
            tab.get_by_role("button", name="Draft the contract").click()
        assert tab.wait_for_selector("#categories").is_visible()
        tab.fill("#prompt", "Who will win: Oslo or Bergen?")
        tab.get_by_role("button", name="Launch").click()
        tab.wait_for_url("**/forecasts/*")
    assert launched(library).categories == ("Oslo", "Bergen")


@pytest.mark.slow
def test_a_headline_is_launched_only_with_a_type(client, library):
    form = form_of(client.post("/ask", data={"prompt": "Petrol price on election day"}))
    reply = client.post("/ask", data=form)
    assert ("Give its type" in reply.text, "--type" in reply.text) == (True, False)
    assert library.verify().records == 0
    client.post("/ask", data=form | {"type": "numeric"})
    assert launched(library).type == "numeric"


@pytest.mark.slow
def test_a_settled_question_says_so_and_can_be_backtested(client, library):
    library.resolve(library.ask(DRAFT, "fox").questions[0].id, "yes")
    drafted = client.post("/ask", data=DRAFT)
    assert "has settled</a>" in drafted.text
    reply = client.post("/ask", data=form_of(drafted))
    assert ("Nothing was launched" in reply.text, library.runs().total) == (True, 0)
    client.post("/ask", data=form_of(reply) | {"as_of": "2025-01-01"})
    assert library.runs().total == 1


@pytest.mark.slow
def test_an_id_leads_to_its_question(client, library):
    asked = library.record(DRAFT, "70%").question_id
    assert client.post("/ask", data={"prompt": asked[:8]}).url.path == f"/forecasts/{asked}"


def test_a_run_of_several_questions_links_to_each(client, library):
    run = library.submit(["Will A open?", "Will B open?"])
    shown = client.get(f"/runs/{run.id}").text
    assert re.findall(r'href="/forecasts/(\w+)"', shown) == run.question_ids


def test_a_forms_address_opened_as_a_page_leads_back(client, library):
    asked = library.record(DRAFT, "70%").question_id
    assert client.get("/ask").url.path == "/"
    assert client.get(f"/forecasts/{asked}/resolve").url.path == f"/forecasts/{asked}"
    assert client.get("/api/classify").status_code == 405


@pytest.mark.slow
def test_the_contracts_switch_puts_a_run_on_the_assisted_track(team, client, library):
    draft = DRAFT | {"track": "assisted"}
    assert 'value="assisted" checked' in client.post("/ask", data=draft).text
    client.post("/ask", data=confirmed(client, draft))
    [run] = library.runs().runs
    library.resume(run.id)
    assert library.report(run.question_ids[0]).method["Track"] == "assisted"
