"""The market that a page's address names, read from its platform's configured API."""

from collections.abc import Awaitable, Callable
from datetime import datetime

from oddsmith.core.errors import NotFound
from oddsmith.core.links import Link
from oddsmith.sources.markets import events, gamma, kalshi, manifold
from oddsmith.sources.markets.reading import Reading, choose_among
from oddsmith.sources.web.blocking import BlockingWeb
from oddsmith.sources.web.caller import Caller

_NOT_THERE = {
    gamma.NAME: f"Polymarket has no such market. Write {gamma.SITE}/event/EVENT[/MARKET]",
    manifold.NAME: "Manifold has no such yes-or-no market, and its other kinds cannot be read. "
    "Write https://manifold.markets/USER/MARKET",
    kalshi.NAME: f"Kalshi has no such market. Write {kalshi.SITE}/markets/SERIES/TICKER",
}


def market_at(web: BlockingWeb, link: Link, at: datetime) -> Reading:
    platform = str(link.platform)
    is_safe = all(part.strip(".") and "/" not in part for part in link.path)
    read = _READERS[platform]
    found = web.using(platform, lambda caller: read(caller, link.path, at)) if is_safe else []
    if len(found) > 1:
        raise choose_among(found)
    if not found:
        raise NotFound(_NOT_THERE[platform])
    return found[0]


async def _polymarket(caller: Caller, path: tuple[str, ...], at: datetime) -> list[Reading]:
    match path[1:] if path and len(path[0]) == 2 else path:  # it may start with a language
        case ("market", slug) | ("event", _, slug):
            market = await gamma.fetch(caller, slug)
            return [gamma.read(market)] if market else []
        case ("event", slug) | ("sports", _, *_, slug):
            event = await gamma.event(caller, slug) or {}
            if events.is_one_question(event):
                return [events.read(event, at)]
            markets = gamma.markets_in(event)
            return gamma.readable(market for market in markets if not gamma.is_placeholder(market))
    return []


async def _manifold(caller: Caller, path: tuple[str, ...], at: datetime) -> list[Reading]:
    market = await manifold.fetch(caller, path[-1], by="slug") if len(path) > 1 else None
    return [manifold.read(market)] if market and market["outcomeType"] == "BINARY" else []


async def _kalshi(caller: Caller, path: tuple[str, ...], at: datetime) -> list[Reading]:
    if len(path) < 2 or path[0] not in ("markets", "events"):
        return []
    # With two parts after /markets, the second is a ticker or only words for the reader.
    is_ticker = len(path) != 3 or path[2].upper().startswith(path[1].upper())
    ticker = path[-1 if is_ticker else 1].upper()
    market = await kalshi.fetch(caller, ticker)
    return list(map(kalshi.read, [market] if market else await kalshi.under(caller, ticker)))


_READERS: dict[str, Callable[[Caller, tuple[str, ...], datetime], Awaitable[list[Reading]]]] = {
    gamma.NAME: _polymarket,
    manifold.NAME: _manifold,
    kalshi.NAME: _kalshi,
}
