"""Series and prices. Replies written here are of our own making."""

import json
from datetime import UTC, datetime

import pytest
from web_server import Raw, in_turn

from oddsmith.core.errors import SourceFailed


def noon(*day):
    return datetime(*day, 12, tzinfo=UTC)


@pytest.fixture
def series(web, site):
    def series(name, reply, before=None):
        site.routes["*"] = reply
        return {str(o.day): o.value for o in web(lambda w: w.series(name, before)).observations}

    return series


@pytest.fixture
def price(web, site):
    def price(name, *replies):
        site.routes["*"] = in_turn(*replies)
        return web(lambda w: w.price(name))

    return price


def alfred(request):
    vintage = request.query["vintage_date"]
    value = 4.1 if vintage < "2024-08-01" else 3.9
    header = f"observation_date,RATE_{vintage.replace('-', '')}"
    return f"{header}\n2024-02-01,.\n2024-03-01,\n2024-04-01,{value}\n"


def test_fred_gives_the_vintage_of_the_day_before(series):
    assert series("fred:RATE", alfred, noon(2024, 8, 1)) == {"2024-04-01": 4.1}
    assert series("fred:RATE", alfred, noon(2024, 8, 2)) == {"2024-04-01": 3.9}
    assert series("FRED: RATE", alfred) == {"2024-04-01": 3.9}


@pytest.mark.parametrize("column", ["RATE_20250101", "RATE"])
def test_fred_values_of_another_vintage_are_refused(series, column):
    with pytest.raises(SourceFailed):
        series("fred:RATE", f"observation_date,{column}\n2024-04-01,3.9\n", noon(2024, 6, 1))


def chart(closes, splits=(), zone="America/New_York"):
    events = {
        str(at): {"date": at.timestamp(), "numerator": ratio, "denominator": 1}
        for at, ratio in splits
    }
    result = {
        "meta": {"exchangeTimezoneName": zone, "regularMarketPrice": 999},
        "timestamp": [at.timestamp() for at in closes],
        "events": {"splits": events},
        "indicators": {"quote": [{"close": list(closes.values())}]},
    }
    return {"chart": {"result": [result], "error": None}}


def test_yahoo_closes_are_in_the_shares_of_the_cutoff(series, site):
    closes = {noon(2024, 6, 3): 10, noon(2024, 6, 4): 11, noon(2024, 6, 5): None}
    reply = chart(closes, [(noon(2024, 6, 4), 4), (noon(2025, 1, 6), 10)])
    assert series("yahoo:^A", reply, noon(2024, 6, 4)) == {"2024-06-03": 400}
    assert series("yahoo:^A", reply, noon(2024, 6, 9)) == {"2024-06-03": 100, "2024-06-04": 110}
    assert site.requests[0].path.endswith("/v8/finance/chart/%5EA")
    assert int(site.requests[0].query["period2"]) > noon(2025, 1, 6).timestamp()


@pytest.mark.parametrize("ratio", [0, -4])
def test_a_split_that_leaves_no_shares_is_a_failure(series, ratio):
    with pytest.raises(SourceFailed, match="cannot be read"):
        series("yahoo:A", chart({noon(2024, 6, 3): 10}, [(noon(2024, 6, 4), ratio)]))


def test_a_yahoo_bar_belongs_to_its_exchanges_day(series):
    reply = chart({datetime(2024, 6, 3, 23, tzinfo=UTC): 1.5}, zone="Europe/London")
    assert series("yahoo:A=X", reply) == {"2024-06-04": 1.5}


def dbnomics(frequency, values):
    doc = {"series_code": "S", "@frequency": frequency}
    doc |= {"period_start_day": list(values), "value": list(values.values())}
    return {"series": {"docs": [doc]}}


def test_a_dbnomics_value_is_not_known_until_well_after_its_period(series):
    reply = dbnomics("monthly", {"2024-02-01": "NA", "2024-03-01": 1, "2024-05-01": 2})
    assert series("dbnomics:P/D/S", reply, noon(2024, 6, 2)) == {"2024-03-01": 1}
    assert series("dbnomics:P/D/S", reply) == {"2024-03-01": 1, "2024-05-01": 2}


@pytest.mark.parametrize("name", ["fred:A", "yahoo:A", "dbnomics:P/D/S"])
def test_an_unknown_series_fails_without_the_services_own_words(series, name):
    with pytest.raises(SourceFailed, match=r"no values of '[A-Z/]+'\. Check the code\.$"):
        series(name, Raw(404, "It was delisted."))


@pytest.mark.parametrize("name", ["fred:A", "yahoo:A", "dbnomics:P/D/S", "kalshi:A", "manifold:A"])
@pytest.mark.parametrize("reply", ["", "<html>", {"chart": None, "series": 1}])
def test_a_malformed_reply_is_a_failure(series, price, name, reply):
    with pytest.raises(SourceFailed, match="cannot be read"):
        (price if name[0] in "km" else series)(name, reply)


@pytest.mark.parametrize(
    "name", ["GDP", "fred:", "imf:A", "yahoo:..", "dbnomics:../../A", "yahoo:A/B"]
)
def test_a_bad_name_is_not_sent(series, site, name):
    with pytest.raises(SourceFailed, match="Write"):
        series(name, {})
    assert site.requests == []


def test_the_recorded_series(series, recording):
    fred = series("fred:PNFI", recording("fred/alfredgraph-pnfi.csv"), noon(2025, 7, 31))
    assert fred == {"2025-04-01": 4203.22}
    nvda = series("yahoo:NVDA", recording("yahoo/chart-nvda-split.json"), noon(2021, 2, 2))
    assert nvda == {"2021-02-01": 52.948}  # its range ends before a second split, of 10 for 1
    aapl = series("yahoo:AAPL", recording("yahoo/chart-aapl-split-dividend.json"), noon(2020, 9, 2))
    assert aapl == {"2020-08-31": 129.04, "2020-09-01": 134.18}
    with pytest.raises(SourceFailed, match="no values"):
        series("yahoo:AAPL", recording("yahoo/chart-empty-range.json"))
    name = "dbnomics:CEPII/CHELEM-TRADE-CHEL/AES.AES.CAT.BB"
    trade = series(name, recording("dbnomics/series-cepii.json"), noon(1969, 6, 1))
    assert trade == {"1967-01-01": 0.6184642669}


def test_prices_of_open_and_settled_markets(price, site):
    market = {"slug": "a", "outcomes": '["No", "Yes"]', "outcomePrices": '["0.7", "0.3"]'}
    assert price("polymarket:a", [], [market]) == 0.3
    assert [request.query["closed"] for request in site.requests] == ["false", "true"]
    market = {"outcomeType": "BINARY", "probability": 0.6}
    assert price("manifold:a", market) == 0.6
    assert price("manifold:a", market | {"isResolved": True, "resolution": "NO"}) == 0
    book = {"yes_bid_dollars": "0.25", "yes_ask_dollars": "0.75", "last_price_dollars": "0.1"}
    assert price("kalshi:A", {"market": book}) == 0.5
    assert price("kalshi:A", {"market": book | {"yes_ask_dollars": "1"}}) == 0.1
    assert price("kalshi:A", Raw(404), {"market": {"result": "yes"}}) == 1


@pytest.mark.parametrize(
    ("name", "reply", "cause"),
    [
        ("polymarket:a", [{"slug": "another"}], "no such market"),
        ("polymarket:a", [{"slug": "a", "outcomes": "[]", "outcomePrices": "[0, 0]"}], "no Yes"),
        ("manifold:a", Raw(404), "no such market"),
        (
            "manifold:a",
            {"outcomeType": "BINARY", "isResolved": 1, "resolution": "CANCEL"},
            "no Yes",
        ),
        ("manifold:a", {"outcomeType": "BINARY", "probability": 60}, "no Yes"),
        ("kalshi:A", Raw(404), "no such market"),
    ],
)
def test_no_price_is_a_failure_and_never_zero(price, name, reply, cause):
    with pytest.raises(SourceFailed, match=cause):
        price(name, reply)


def test_the_recorded_prices(price, recording):
    market = json.loads(recording("polymarket-gamma/market-resolved-no.json"))
    assert price(f"polymarket:{market['slug']}", [], [market]) == 0
    market = json.loads(recording("manifold/search-markets.json"))[0]
    assert price("manifold:a", market) == pytest.approx(0.02939, abs=1e-5)
    assert price("kalshi:A", Raw(404), recording("kalshi/market-finalized.json")) == 0
