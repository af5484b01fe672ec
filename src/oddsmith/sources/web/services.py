"""Which services there are, where each is, and how fast it may be called."""

import math
from typing import Literal, NamedTuple
from urllib.parse import quote, urlsplit

from oddsmith.core.errors import BadInput, SourceFailed, quoted, suggest
from oddsmith.settings import Settings, SourceSettings
from oddsmith.sources.web.reply import LONGEST_CONNECT

#: What a source can offer a backtest: stored versions, or only date filters.
Fence = Literal["stored", "dated"]
MARKET_VENUES = ("polymarket", "kalshi", "manifold")


class SourceInfo(NamedTuple):
    name: str
    #: What to set before it can be used. Empty if it is ready.
    cure: str
    fence: Fence | None
    #: Whether research can count on it for the latest news.
    covers_news: bool
    #: What holds it back although it is ready, with the cure.
    caveat: str


class Service(NamedTuple):
    name: str
    base_url: str
    calls_per_minute: float
    #: Seconds: for a reply, for a connection, and that a lookup may wait for its turn.
    timeout: float
    connect_timeout: float
    longest_wait: float
    #: Seconds to wait after a 429 that does not say how long.
    backoff: float
    key: str
    key_variable: str
    cure: str
    #: Why it refuses or is slow, with the cure, where changing the pace is not one.
    caveat: str


class _Default(NamedTuple):
    base_url: str
    calls_per_minute: float
    keyed: bool = False
    backoff: float = 1
    key_word: str = "API_KEY"
    timeout: float = 20
    connect_timeout: float = LONGEST_CONNECT
    longest_wait: float = math.inf
    caveat: str = ""


#: Seconds. Enough for one question's first six searches at Wikipedia's slower pace.
_PATIENCE = 35
#: Wikimedia allows 10 a minute to a caller that it cannot reach. Nine leave room for jitter.
_ANONYMOUS_WIKIPEDIA = _Default(
    "https://en.wikipedia.org",
    9,
    backoff=20,
    longest_wait=_PATIENCE,
    caveat="Wikipedia allows 10 requests a minute without contact details, and 200 with them. "
    "Set contact in oddsmith.toml, or ODDSMITH_CONTACT, to your email or web address.",
)
_DEFAULTS = {
    "wikipedia": _Default("https://en.wikipedia.org", 180, backoff=20),
    "gdelt": _Default(
        "https://api.gdeltproject.org",
        10,
        backoff=6,
        timeout=45,
        connect_timeout=30,  # its TLS handshake is slow too
        longest_wait=_PATIENCE,
        caveat="GDELT is slow and often refuses calls at any pace. For news, also set "
        "TAVILY_API_KEY, EXA_API_KEY, BRAVE_API_KEY or ASKNEWS_API_KEY.",
    ),
    "searxng": _Default("", 60),
    "exa": _Default("https://api.exa.ai", 300, keyed=True),
    "tavily": _Default("https://api.tavily.com", 100, keyed=True),
    "brave": _Default("https://api.search.brave.com", 60, keyed=True),
    "asknews": _Default("https://api.asknews.app", 6, keyed=True, longest_wait=_PATIENCE),
    "wayback": _Default("https://web.archive.org", 24, backoff=60),
    "fred": _Default("https://alfred.stlouisfed.org", 60),
    "yahoo": _Default(
        "https://query2.finance.yahoo.com",
        30,
        caveat="Yahoo may refuse any program that is not a browser, however slowly it calls. "
        "Use a fred: series such as fred:SP500, or give the prices as a CSV file with --series.",
    ),
    "dbnomics": _Default("https://api.db.nomics.world", 60),
    "polymarket": _Default("https://gamma-api.polymarket.com", 600),
    "polymarket_clob": _Default("https://clob.polymarket.com", 3_000),
    "polymarket_data": _Default("https://data-api.polymarket.com", 300),
    "metaculus": _Default("https://www.metaculus.com/api", 15, keyed=True, key_word="TOKEN"),
    "manifold": _Default("https://api.manifold.markets", 500),
    "kalshi": _Default("https://api.elections.kalshi.com", 120),
    "web": _Default("", 600),  # the page reader, which has limits but no address
}
FENCES: dict[str, Fence | None] = {
    "wikipedia": "stored",
    "gdelt": "dated",
    "searxng": None,
    "exa": "dated",
    "tavily": "dated",
    "brave": "dated",
    "asknews": "dated",
}
#: Not GDELT, which has only headlines and too often does not answer.
_NEWS = ("searxng", "exa", "tavily", "brave", "asknews")
#: What `Web.probe` can call.
PROBED = (*FENCES, "wayback", "fred", "yahoo", "dbnomics", *MARKET_VENUES, "metaculus")


def catalogue(settings: Settings) -> list[SourceInfo]:
    """The sources that can be searched."""
    known = services(settings)
    return [
        SourceInfo(name, known[name].cure, fence, name in _NEWS, known[name].caveat)
        for name, fence in FENCES.items()
    ]


def by_default(settings: Settings) -> tuple[str, ...]:
    """Those that are ready. GDELT would hold up every search, so it gives way to better news."""
    ready = [source for source in catalogue(settings) if not source.cure]
    has_news = any(source.covers_news for source in ready)
    return tuple(s.name for s in ready if not (has_news and s.name == "gdelt"))


def services(settings: Settings) -> dict[str, Service]:
    for name in settings.sources:
        if name not in _DEFAULTS:
            raise BadInput(f"[sources.{name}] is not a source. {suggest(name, _DEFAULTS)}")
    is_reachable = any(mark in (settings.contact or "") for mark in ("@", "://"))
    defaults = _DEFAULTS if is_reachable else _DEFAULTS | {"wikipedia": _ANONYMOUS_WIKIPEDIA}
    return {name: _service(name, default, settings) for name, default in defaults.items()}


def _service(name: str, default: _Default, settings: Settings) -> Service:
    own, prefix = settings.sources.get(name, SourceSettings()), name.upper()
    url = settings.variables.get(f"{prefix}_BASE_URL") or own.base_url or default.base_url
    variable = f"{prefix}_{default.key_word}"
    key = settings.variables.get(variable, "") if default.keyed else ""
    cure = ""
    if not is_http(url):
        cure = f"Set {prefix}_BASE_URL to the service's address, starting with http:// or https://."
    elif default.keyed and not key:
        cure = f"Set {variable}."
    elif not (key.isascii() and key.isprintable()):
        cure = f"Copy {variable} again: it holds a character that no key has."
    return Service(
        name=name,
        base_url=url.rstrip("/"),
        calls_per_minute=own.calls_per_minute or default.calls_per_minute,
        timeout=own.timeout or default.timeout,
        connect_timeout=default.connect_timeout,
        longest_wait=default.longest_wait if own.longest_wait is None else own.longest_wait,
        backoff=default.backoff,
        key=key,
        key_variable=variable,
        cure=cure,
        caveat=default.caveat,
    )


def is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def path_of(code: str, segments: int) -> str:
    """A series' or market's code as part of a path, which it cannot leave."""
    parts = code.split("/")
    if len(parts) != segments or not all(part.strip(".") for part in parts):
        shape = "PROVIDER/DATASET/SERIES" if segments > 1 else "one code with no slash"
        raise SourceFailed(f"{quoted(code)} is not a code. Write it as {shape}.")
    return quote(code)
