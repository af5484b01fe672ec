"""A market's probability today. For watching only: no forecaster is shown it."""

import json
from collections.abc import Awaitable, Callable

from oddsmith.core.errors import SourceFailed
from oddsmith.sources.web.caller import Caller
from oddsmith.sources.web.services import path_of

#: None if the market has no price.
Venue = Callable[[Caller, str], Awaitable[float | None]]

_UNKNOWN = "it has no such market. Check the name."


async def _polymarket(caller: Caller, slug: str) -> float | None:
    """The price of Yes, or of the first outcome where they have other names."""
    for closed in (False, True):  # a list holds open markets or closed ones, never both
        markets = await caller.json("/markets", params={"slug": slug, "closed": closed})
        if market := next((market for market in markets if market["slug"] == slug), None):
            outcomes = json.loads(market["outcomes"])
            prices = [float(price) for price in json.loads(market.get("outcomePrices") or "[]")]
            return (
                prices[outcomes.index("Yes") if "Yes" in outcomes else 0] if any(prices) else None
            )
    raise SourceFailed(_UNKNOWN)


async def _manifold(caller: Caller, market_id: str) -> float | None:
    reply = await caller.call(f"/v0/market/{path_of(market_id, 1)}", expect=[404])
    if reply.status == 404:
        raise SourceFailed(_UNKNOWN)
    market = reply.json()
    if market["outcomeType"] != "BINARY":
        return None
    if not market.get("isResolved"):
        return float(market["probability"])
    payouts = {"YES": 1.0, "NO": 0.0, "MKT": market.get("resolutionProbability")}
    return payouts.get(market["resolution"])


async def _kalshi(caller: Caller, ticker: str) -> float | None:
    for shelf in ("markets", "historical/markets"):
        reply = await caller.call(f"/trade-api/v2/{shelf}/{path_of(ticker, 1)}", expect=[404])
        if reply.status == 404:
            continue
        market = reply.json()["market"]
        if market.get("result") in ("yes", "no"):
            return float(market["result"] == "yes")
        bid, ask = float(market["yes_bid_dollars"]), float(market["yes_ask_dollars"])
        # An empty side of the book shows as 0 or 1, and a market never traded as a last price of 0.
        return (
            (bid + ask) / 2 if 0 < bid <= ask < 1 else float(market["last_price_dollars"]) or None
        )
    raise SourceFailed(_UNKNOWN)


VENUES: dict[str, Venue] = {"polymarket": _polymarket, "manifold": _manifold, "kalshi": _kalshi}
