"""The smallest real call to each service, to see that it works."""

from collections.abc import Awaitable, Callable
from functools import partial

from oddsmith.core.errors import SourceFailed
from oddsmith.core.times import now
from oddsmith.sources.markets import metaculus_api
from oddsmith.sources.markets.searching import SEARCHES
from oddsmith.sources.web import wayback
from oddsmith.sources.web.caller import Caller
from oddsmith.sources.web.engines import ENGINES
from oddsmith.sources.web.feeds import FEEDS

#: What every service of its kind has.
_WORD, _PAGE = "election", "https://example.com/"
_SERIES = {"fred": "UNRATE", "yahoo": "SPY", "dbnomics": "meteofrance/TEMPERATURE/celsius.07149.D"}


async def _search(caller: Caller) -> str:
    pages = await ENGINES[caller.service.name](caller, _WORD, None, 1)
    return _found([page.title or page.url for page in pages])


async def _markets(caller: Caller) -> str:
    search, _ = SEARCHES[caller.service.name]
    return _found([hit.title for hit in await search(caller, _WORD)])


def _found(titles: list[str]) -> str:
    if not titles:
        raise SourceFailed(f"it found nothing for {_WORD!r}. Try later, or check its base URL.")
    return f'a search found "{titles[0][:80]}"'


async def _series(code: str, caller: Caller) -> str:
    if not (values := await FEEDS[caller.service.name](caller, code, None)):
        raise SourceFailed(f"it has no values of {code}. Try later, or check its base URL.")
    return f"{code} has values up to {max(value.day for value in values)}"


async def _archive(caller: Caller) -> str:
    stamp, _ = await wayback.latest(caller, _PAGE, now())
    return f"it has a copy of {_PAGE} from {stamp[:4]}"


async def _account(caller: Caller) -> str:
    return f"the token is that of {(await metaculus_api.account(caller)).name}"


CALLS: dict[str, Callable[[Caller], Awaitable[str]]] = {
    **dict.fromkeys(ENGINES, _search),
    "wayback": _archive,
    **{name: partial(_series, code) for name, code in _SERIES.items()},
    **dict.fromkeys(SEARCHES, _markets),
    "metaculus": _account,
}
