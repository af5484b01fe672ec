"""A market's probability today. For watching only: no forecaster is shown it."""

from collections.abc import Awaitable, Callable

from oddsmith.core.errors import SourceFailed, quoted
from oddsmith.sources.markets import gamma, kalshi, manifold
from oddsmith.sources.markets.reading import Json, State
from oddsmith.sources.web.caller import Caller

Fetch = Callable[[Caller, str], Awaitable[Json | None]]

VENUES: dict[str, tuple[Fetch, Callable[[Json], State]]] = {
    gamma.NAME: (gamma.fetch, gamma.state),
    manifold.NAME: (manifold.fetch, manifold.state),
    kalshi.NAME: (kalshi.fetch, kalshi.state),
}


async def price(caller: Caller, code: str) -> float:
    fetch, state = VENUES[caller.service.name]
    if (market := await fetch(caller, code)) is None:
        raise SourceFailed("it has no such market. Check the name.")
    if (found := state(market).price) is None:
        raise SourceFailed(f"{quoted(code)} has no Yes price. Watch another market.")
    return float(found)
