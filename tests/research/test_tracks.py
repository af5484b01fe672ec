"""Odds are withheld on the autonomous track, and looked up on the assisted one."""

from pathlib import Path

import pytest
from fuzz import wire_seeds as wire
from scripted_team import once, part, write_page

pytestmark = pytest.mark.slow

FERRY = {
    "prompt": "Will the ferry sail?",
    "background": "It is 90 m long. Kalshi traders put it at 58.21%.",
    "marketPrice": 61.9,
}
VENUES = {"polymarket", "kalshi", "manifold"}


@pytest.fixture
def venues(web):
    story = "The ferry was repainted. Bookmakers offer 7/2 on it."
    hit = {"url": f"{web.url}/story", "title": "Ferry", "content": story}
    web.routes |= {"/searxng/search": {"results": [hit]}, "/manifold/*": wire.MANIFOLD}
    web.routes["/manifold/v0/search-markets"] = [wire.MANIFOLD]
    web.routes |= {"/polymarket/*": wire.FOUND_EVENTS, "/kalshi/*": wire.FOUND_SERIES}
    return lambda: {request.path.split("/")[1] for request in web.requests} & VENUES


def told(server):
    return next(request for request in server.requests if part(request) == "skeptic")


def test_the_two_tracks_see_the_same_facts_and_are_scored_apart(oddsmith, server, team, venues):
    library, odds = oddsmith(), ("58.21", "0.619", "7/2", "manifold.markets")
    [blind] = library.ask(FERRY).questions
    assert not any(each in told(server).text for each in odds) and not venues()
    assert "repainted" in told(server).text and "markets" not in told(server).tools
    server.requests.clear()
    team.says["skeptic"] = once(
        ("markets", {"query": "ferry sail"}), reason="Kalshi has it at 58%."
    )
    [aided] = library.ask(FERRY | {"track": "assisted"}).questions
    assert [each for each in odds if each not in told(server).text] == [] and venues() == VENUES
    assert "[withheld]" not in told(server).text
    assert (blind.forecasts[0].track, aided.forecasts[0].track) == ("autonomous", "assisted")
    library.resolve(blind.id, "yes")
    board = library.score()
    tables = [
        t.track for t in (board, *board.tables) for r in t.forecasters if r.name == "research"
    ]
    assert tables == ["autonomous", "assisted"]


@pytest.mark.parametrize("how", [{"cutoffDate": "2025-06-01"}, {"evidence": "evidence"}])
def test_no_market_is_asked_from_the_past_or_about_a_private_folder(
    oddsmith, server, team, web, venues, monkeypatch, how
):
    write_page("note.md", "The ferry is ready. Traders see a 62% chance.", "2025-01-01")
    monkeypatch.setenv("ODDSMITH_SEARCH", "tavily" if "cutoffDate" in how else "")
    web.routes["/tavily/search"] = {"results": []}
    assert oddsmith().ask(FERRY | how | {"track": "assisted"}).answered == 1
    assert not venues() and "markets" not in told(server).tools
    assert ("62% chance" in told(server).text) == ("evidence" in how)


def test_lone_models_are_assisted_and_pooled_on_that_track(server, cli):
    flags = ("--background", FERRY["background"], "--track", "assisted", "-f", "a", "-f", "b")
    [question] = cli.json("ask", FERRY["prompt"], *flags)["questions"]
    views = [*question["forecasts"], question["pooled"]]
    assert [view["track"] for view in views] == ["assisted"] * 3
    assert all("58.21" in request.text for request in server.requests)
    assert cli("ask", FERRY["prompt"], "--track", "helped").code == 2


@pytest.mark.parametrize("forecaster", ["m", "research"])
def test_a_question_about_a_crowds_forecast_is_shown_it(oddsmith, server, team, forecaster):
    request = {
        "prompt": "Will the Metaculus community prediction for the ferry be above 30% in May?",
        "background": "The community prediction is now 27.5%.",
    }
    server.respond = team if forecaster == "research" else lambda request: "0.4"
    [question] = oddsmith().ask(request, forecaster).questions
    assert question.forecasts[0].track == "assisted"
    assert all("27.5%" in request.text for request in server.requests)


def test_a_table_of_requests_gives_each_its_track(cli, team):
    Path("asks.csv").write_text("question,track\nWill it rain?,assisted\nWill it snow?,\n")
    questions = cli.json("ask", "--file", "asks.csv", "-f", "research:m")["questions"]
    assert [q["forecasts"][0]["track"] for q in questions] == ["assisted", "autonomous"]
