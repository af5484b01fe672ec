"""A market's address as a question, through every door."""

import asyncio
import json
import re
from datetime import timedelta
from html import unescape
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from mcp import Client
from web_server import Raw

from oddsmith import BadInput, Refused
from oddsmith.core.errors import SourceFailed
from oddsmith.core.times import now
from oddsmith.mcp.server import create_server
from oddsmith.web.app import create_app

pytestmark = pytest.mark.slow  # each makes a ledger and a server

EVENT = "https://polymarket.com/event"
RAIN = f"{EVENT}/rain"


@pytest.fixture
def posed(oddsmith):
    return lambda url, **more: oddsmith().prepare({"prompt": url} | more).question


@pytest.fixture
def cup(site):
    site.event("cup", negRisk=True, title="Who wins the cup? ")
    for team, price in {"Spain": 0.2, "France": 0.5, "Haiti": 0.3}.items():
        site.add(team, price, event="cup")
    return f"{EVENT}/cup"


def days_ago(days):
    return now().replace(microsecond=0) - timedelta(days)


def test_the_price_is_shown_beside_the_answer_and_to_no_model(site, server, cli):
    site.add("rain", 0.5)
    site.price("rain", 0.3125, catalog=0.9)
    server.respond = lambda request: '{"probability": 0.7}'
    ran = cli("ask", RAIN, "-f", "m", "-f", "market")
    assert ran.code == 0
    assert re.search(r"Will rain happen\?.*m 70%.*market 31.*Market: 31", ran.text)
    [request] = server.requests
    sent = json.dumps(request.body)
    assert "if rain happens" in sent
    assert not re.search(r"(?i)0\.31|31\.2|31%|polymarket", sent)
    assert "Market: 31" in cli("show", "500001").text


def test_asking_again_at_another_price_is_the_same_question(site, cli):
    site.add("rain", 0.3)
    [first] = cli.json("ask", RAIN)["questions"]
    site.price("rain", 0.4)
    [second] = cli.json("ask", f"{RAIN}/rain")["questions"]
    assert (second["id"], second["question"]["market"]["price"]) == (first["id"], 0.4)
    assert cli.json("list")["total"] == 1


@pytest.mark.parametrize(
    "typed",
    [
        "polymarket.com/event/how-many-when",
        " <HTTPS://WWW.Polymarket.com/event/how-many-when/?tid=1#chart> ",
        "https://polymarket.com/es/event/old-name/how-many-when",
        "http://polymarket.com/market/how-many-when",
        "https://polymarket.com/sports/nba/games/how-many-when",
    ],
)
def test_addresses_as_people_paste_them(site, posed, typed):
    site.add("how-many-when")
    question = posed(typed)
    assert (question.type, question.text) == ("binary", "Will how-many-when happen?")
    assert question.resolution_date == days_ago(-90).date()


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("{site}/polymarket/events/slug/rain", "no market's address"),
        ("https://polymarket.com.example/event/rain", "no market's address"),
        ("https://polymarket.com@example.test/event/rain", "no market's address"),
        ("https://polymarket.com/", "no such market"),
        ("https://polymarket.com/event/..%2Fmarkets", "no such market"),
        ("https://manifold.markets/someone/%2E%2E", "no such yes-or-no market"),
        ("https://manifold.markets/someone", "no such yes-or-no market"),
        ("https://kalshi.com/about", "no such market"),
        ("https://www.metaculus.com/about/", "not a Metaculus question"),
    ],
)
def test_an_address_of_no_market_is_refused_and_never_called(site, cli, typed, cause):
    site.add("rain")
    ran = cli("ask", typed.format(site=site.url))
    assert (ran.code, cause in ran.text, site.requests) == (2, True, [])


def test_a_question_that_mentions_an_address_is_left_as_written(site, posed):
    assert posed(f"Will {RAIN} close?").text == f"Will {RAIN} close?"
    assert site.requests == []


def test_an_unknown_market_is_bad_input_and_a_broken_platform_is_not(site, cli):
    assert cli("ask", RAIN).code == cli("ask", f"{RAIN}/rain").code == 2
    site.fail()
    assert (cli("ask", RAIN).code, cli.json("list")["total"]) == (1, 0)


def test_a_question_can_do_without_the_book_or_any_price(site, posed):
    site.add("rain", 0.3)
    site.fail("/midpoint")
    assert posed(RAIN).market.price == 0.3
    site.price("rain", None, catalog=0)
    assert posed(RAIN).market.price is None


def test_an_asker_adds_context_but_not_terms(site, posed):
    site.add("rain")
    question = posed(RAIN, background="It is cloudy.", tags=["wet"], id="mine")
    assert (question.background, question.tags) == ("It is cloudy.", ("wet",))
    assert (question.external_id, question.id) == ("mine", posed(RAIN).id)
    changes = {"by": "2099-01-01", "criteria": "I decide.", "type": "numeric", "marketPrice": 9}
    for key, value in changes.items():
        with pytest.raises(BadInput, match="must be the market's own"):
            posed(RAIN, **{key: value})


def test_an_exclusive_event_is_one_categorical_question(site, cli, cup):
    ran = cli("ask", cup)
    assert "Options: Spain | France | Haiti Forecaster" in ran.text
    assert "Market: France 50%, Haiti 30%, Spain 20%" in ran.text


def test_named_outcomes_are_options(site, cli):
    site.add("final", {"FaZe": 0.62, "illwill": 0.4})
    assert "Market: FaZe 62%, illwill 40%" in cli("ask", f"{EVENT}/final").text


def test_options_are_those_in_the_running_at_the_time(site, posed, cup):
    site.add("Team AM", None, event="cup", active=False)
    site.add("Chad", 0.01, event="cup", createdAt=days_ago(5).isoformat())
    site.resolve("Haiti", "No", closedTime=f"{days_ago(2):%Y-%m-%d %H:%M:%S}+00")
    assert posed(cup).options == ["Spain", "France", "Chad", "Other"]
    assert posed(cup, asOf=days_ago(9)).options == ["Spain", "France", "Haiti", "Other"]


def test_options_past_the_limit_fall_under_other(site, posed, cup):
    for number in range(60):
        site.add(f"team {number}", 0.01, event="cup")
    options = posed(cup).options
    assert (len(options), options[0], options[-1]) == (50, "Spain", "Other")


def test_an_event_of_separate_markets_lists_them(site, cli, posed):
    for month in ("june", "july"):
        site.add(month, event="cut")
    site.resolve("june", "No")
    ran = cli("ask", f"{EVENT}/cut")
    choices = re.findall(r"https://\S+/cut/\w+", ran.err)
    assert (ran.code, choices) == (2, [f"{EVENT}/cut/july", f"{EVENT}/cut/june"])
    assert posed(choices[0]).text == "Will july happen?"


def test_a_backtest_has_the_price_of_its_day_or_none(site, cli, manifold, kalshi, metaculus):
    def asked(url):
        ran = cli.json("ask", url, "--as-of", days_ago(10), "-f", "fox", "-f", "market")
        return ran["questions"][0]["question"]["market"]["price"]

    site.add("rain", 0.9)
    site.add("snow", 0.9)
    site.history("rain", {days_ago(12): 0.1, days_ago(11): 0.2, days_ago(9): 0.8})
    site.history("snow", {days_ago(20): 0.1, days_ago(9): 0.8})
    site.resolve("rain", "Yes")
    kalshi()
    latest = {"start_time": days_ago(11).timestamp(), "forecast_values": [0.1, 0.9]}
    metaculus(aggregations={"recency_weighted": {"latest": latest}})
    others = [f"{EVENT}/snow", manifold()["url"], "kalshi.com/markets/kxrain/kxrain-90-a"]
    others.append("metaculus.com/questions/1/ferry/")
    assert [asked(url) for url in (RAIN, *others)] == [0.2, None, None, None, None]
    assert site.calls("/midpoints") == []


def test_a_backtest_says_when_past_prices_cannot_be_read(site, cli):
    site.add("rain", 0.9)
    site.fail("/v2/prices-history", Raw(404, "Gone."))
    ran = cli("ask", RAIN, "--as-of", days_ago(10), "-f", "fox")
    assert (ran.code, "Market:" in ran.text) == (0, False)
    assert "POLYMARKET_DATA_BASE_URL" in ran.err


def test_a_backtest_of_a_question_on_record_is_not_shown_todays_price(site, cli):
    site.add("rain", 0.9)
    cli.json("ask", RAIN)
    ran = cli("ask", "500001", "--as-of", days_ago(10))
    assert (ran.code, "Market:" in ran.text) == (0, False)


def test_a_market_that_has_resolved_takes_no_later_answer(site, posed, manifold, kalshi, metaculus):
    ended = days_ago(5)
    site.add("rain")
    site.resolve("rain", "50-50", closedTime=ended.isoformat())
    market = manifold(isResolved=True, resolution="NO", resolutionTime=ended.timestamp() * 1e3)
    kalshi(status="finalized", result="yes", close_time=ended.isoformat())
    metaculus(status="resolved", resolution="yes", actual_resolve_time=ended.isoformat())
    urls = (RAIN, market["url"], "kalshi.com/markets/kxrain-90-a", "metaculus.com/questions/1")
    for url in urls:
        with pytest.raises(Refused, match=f"resolved on {ended.date()}, so it takes no live"):
            posed(url)
        with pytest.raises(Refused, match="Give an earlier --as-of"):
            posed(url, asOf=days_ago(4))
        assert posed(url, asOf=days_ago(6)).market.price is None


def test_manifold(posed, manifold):
    question = posed(manifold()["url"] + "?r=abc")
    assert (question.criteria, question.market.price) == ("By the harbour's log.", 0.61)
    assert posed(manifold("far", closeTime=1e17)["url"]).resolution_date is None
    with pytest.raises(BadInput, match="other kinds cannot be read"):
        posed(manifold("poll", outcomeType="MULTIPLE_CHOICE")["url"])
    with pytest.raises(SourceFailed, match="cannot be read"):
        posed(manifold("odd", question=None)["url"])


def test_an_early_close_is_not_given_away(posed, manifold, kalshi):
    ended = days_ago(1)
    times = dict.fromkeys(("closeTime", "resolutionTime"), ended.timestamp() * 1e3)
    market = manifold(isResolved=True, resolution="YES", **times)
    assert posed(market["url"], asOf=days_ago(9)).resolution_date is None
    kalshi(status="finalized", result="yes", close_time=ended.isoformat())
    question = posed("kalshi.com/markets/kxrain-90-a", asOf=days_ago(9))
    assert str(question.resolution_date) == "2090-03-01"


def test_kalshi(posed, kalshi):
    kalshi()
    event = "https://kalshi.com/markets/kxrain/where-it-rains/kxrain-90"
    question = posed(event)
    assert (question.text, question.market.price) == ("Where will it rain? (Town A)", 0.29)
    kalshi("KXRAIN-90-B", yes_bid_dollars="0.0000", last_price_dollars="0.0000")
    with pytest.raises(BadInput, match="2 separate markets") as refusal:
        posed(event)
    assert [posed(url).market.price for url in refusal.value.details["markets"]] == [0.29, None]


def test_a_file_may_mix_addresses_and_questions(site, cli, cup):
    site.add("rain")
    Path("q.csv").write_text(f"id,question\na,{RAIN}\nb,{cup}\nc,Will it snow?\n")
    asked = cli.json("ask", "--file", "q.csv")["questions"]
    assert [(q["question"]["external_id"], q["question"]["text"]) for q in asked] == [
        ("a", "Will rain happen?"),
        ("b", "Who wins the cup?"),
        ("c", "Will it snow?"),
    ]


def test_a_person_can_forecast_a_market(site, cli):
    site.add("rain")
    assert cli.json("record", RAIN, "70%")["question"]["text"] == "Will rain happen?"


def test_the_web_form_shows_the_terms_and_not_the_price(site, oddsmith, cup):
    site.market("Spain")["description"] = "One.\n\nTwo."
    site.event("cup", description="")
    library = oddsmith()
    client = TestClient(create_app(library), base_url="http://127.0.0.1")
    shown = unescape(client.post("/ask", data={"prompt": cup}).text)
    assert ("Who wins the cup?" in shown, "Market:" in shown) == (True, False)
    order = dict(re.findall(r'<input[^>]* name="(\w+)"[^>]* value="([^"]*)"', shown))
    areas = re.findall(r'(?s)<textarea[^>]* name="(\w+)"[^>]*>(.*?)</textarea>', shown)
    order |= {name: text.replace("\n", "\r\n") for name, text in areas}
    order |= {"type": "categorical", "forecasters": "fox", "launch": "true"}
    assert "Two." in order["criteria"]
    refused = client.post("/ask", data=order | {"criteria": "Mine."})
    assert (refused.status_code, "own" in refused.text) == (400, True)
    own = {"own_forecast": "Spain: 20%, France: 50%, Haiti: 30%"}
    assert "/forecasts/" in str(client.post("/ask", data=order | own).url)
    [listed] = library.questions().questions
    assert {f.forecaster for f in library.show(listed.id).forecasts} == {"me", "fox"}
    site.fail()
    assert "POLYMARKET_BASE_URL" in client.post("/ask", data=order).text


def test_the_api_and_mcp_take_an_address(site, oddsmith):
    site.add("rain", 0.3)
    library = oddsmith()
    client = TestClient(create_app(library), base_url="http://127.0.0.1")
    run = client.post("/api/v1/runs", json={"questions": [{"text": RAIN}]}).json()
    [asked] = run["result"]["questions"]
    assert asked["question"]["market"]["price"] == 0.3

    async def ask():
        async with Client(create_server(library)) as assistant:
            return await assistant.call_tool("ask", {"question": {"text": RAIN}})

    assert asyncio.run(ask()).structured_content["questions"][0]["question_id"] == asked["id"]


def test_the_recorded_events(site, shared, posed):
    site.load(shared / "recordings")
    question = posed(f"{EVENT}/world-cup-winner")
    assert question.options[:3] + question.options[-1:] == ["Spain", "England", "France", "Other"]
    assert {"Haiti", "Team AM"}.isdisjoint(question.options)
    assert "Haiti" in posed(f"{EVENT}/world-cup-winner", asOf="2026-06-01").options
    with pytest.raises(BadInput, match="8 separate markets"):
        posed(f"{EVENT}/fed-rate-cut-by-629")


def test_the_recorded_markets_of_manifold_and_kalshi(shared):
    from oddsmith.sources.markets import kalshi, manifold

    def recorded(name):
        return json.loads((shared / "recordings" / f"{name}.json").read_text())

    def ends(reader, markets):
        readings = [reader.read(market) for market in markets]
        assert all(each.standing.listing.as_question().type == "binary" for each in readings)
        return [(each.state.status, str(each.state.price)[:6]) for each in readings]

    assert ends(manifold, [recorded("manifold/market-resolved-2022")]) == [("resolved", "1")]
    assert ends(manifold, recorded("manifold/search-markets"))[0][1] == "0.0293"
    assert ends(kalshi, [recorded("kalshi/market-finalized")["market"]]) == [("resolved", "0")]
    fed = ends(kalshi, recorded("kalshi/markets-open")["markets"])
    assert fed[:2] == [("open", "0.0100"), ("open", "0.2850")]
    nested = [market for e in recorded("kalshi/events")["events"] for market in e["markets"]]
    assert {status for status, _ in ends(kalshi, nested)} == {"open"}
