from pathlib import Path

import pytest
from market_server import MarketServer

PLATFORMS = ("polymarket", "polymarket_clob", "polymarket_data", "manifold", "kalshi", "metaculus")


@pytest.fixture(autouse=True)
def site(home, monkeypatch):
    """Every platform is on the loopback address, and may be called at any pace."""
    tables = (f"[sources.{name}]\ncalls_per_minute = 1e9\n" for name in PLATFORMS)
    Path("oddsmith.toml").write_text("".join(tables))
    with MarketServer() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def manifold(site):
    """Serves a market, which a test may change, and gives it."""

    def serve(slug="ferry", **fields):
        market = {
            "id": f"id-{slug}",
            "question": f"Will the {slug} sail?",
            "textDescription": "By the harbour's log.",
            "url": f"https://manifold.markets/someone/{slug}",
            "outcomeType": "BINARY",
            "probability": 0.61,
            "closeTime": 4_102_444_800_000,
            "isResolved": False,
        } | fields
        site.routes[f"/manifold/v0/slug/{slug}"] = market
        return market

    return serve


@pytest.fixture
def kalshi(site):
    def serve(ticker="KXRAIN-90-A", **fields):
        market = {
            "ticker": ticker,
            "event_ticker": ticker.rpartition("-")[0],
            "title": "Where will it rain?",
            "yes_sub_title": f"Town {ticker[-1]}",
            "rules_primary": "If the gauge is wet.",
            "expected_expiration_time": "2090-03-01T15:00:00Z",
            "close_time": "2090-02-28T15:00:00Z",
            "status": "active",
            "result": "",
            "yes_bid_dollars": "0.2800",
            "yes_ask_dollars": "0.3000",
            "last_price_dollars": "0.1000",
        } | fields
        site.routes[f"/kalshi/trade-api/v2/markets/{ticker}"] = {"market": market}
        served.append(market)
        return market

    def listed(request):
        event = request.query.get("event_ticker")
        return {"markets": [each for each in served if each["event_ticker"] == event], "cursor": ""}

    served = []
    site.routes["/kalshi/trade-api/v2/markets"] = listed
    return serve


@pytest.fixture
def metaculus(site):
    from metaculus_server import binary, post

    def serve(number=1, **fields):
        served = post(number, binary(number + 10, **fields))
        site.routes[f"/metaculus/posts/{number}/"] = served
        return served["question"]

    return serve
