"""Which services there are, where each is, and how fast it may be called."""

from typing import Literal, NamedTuple
from urllib.parse import quote, urlsplit

from oddsmith.core.errors import BadInput, SourceFailed, quoted, suggest
from oddsmith.settings import Settings, SourceSettings

#: What a source can offer a backtest: stored versions, or only date filters.
Fence = Literal["stored", "dated"]


class SourceInfo(NamedTuple):
    name: str
    #: What to set before it can be used. Empty if it is ready.
    cure: str
    fence: Fence | None


class Service(NamedTuple):
    name: str
    base_url: str
    calls_per_minute: float
    timeout: float
    #: Seconds to wait after a 429 that does not say how long.
    backoff: float
    key: str
    key_variable: str
    cure: str


class _Default(NamedTuple):
    base_url: str
    calls_per_minute: float
    keyed: bool = False
    backoff: float = 1
    key_word: str = "API_KEY"


_DEFAULTS = {
    "wikipedia": _Default("https://en.wikipedia.org", 200),
    "gdelt": _Default("https://api.gdeltproject.org", 12),
    "searxng": _Default("", 60),
    "exa": _Default("https://api.exa.ai", 300, keyed=True),
    "tavily": _Default("https://api.tavily.com", 100, keyed=True),
    "brave": _Default("https://api.search.brave.com", 60, keyed=True),
    "asknews": _Default("https://api.asknews.app", 6, keyed=True),
    "wayback": _Default("https://web.archive.org", 24, backoff=60),
    "fred": _Default("https://alfred.stlouisfed.org", 60),
    "yahoo": _Default("https://query2.finance.yahoo.com", 30),
    "dbnomics": _Default("https://api.db.nomics.world", 60),
    "polymarket": _Default("https://gamma-api.polymarket.com", 600),
    "polymarket_clob": _Default("https://clob.polymarket.com", 3_000),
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


def catalogue(settings: Settings) -> list[SourceInfo]:
    """The sources that can be searched."""
    known = services(settings)
    return [SourceInfo(name, known[name].cure, fence) for name, fence in FENCES.items()]


def services(settings: Settings) -> dict[str, Service]:
    for name in settings.sources:
        if name not in _DEFAULTS:
            raise BadInput(f"[sources.{name}] is not a source. {suggest(name, _DEFAULTS)}")
    return {name: _service(name, default, settings) for name, default in _DEFAULTS.items()}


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
    pace = own.calls_per_minute or default.calls_per_minute
    return Service(name, url.rstrip("/"), pace, own.timeout, default.backoff, key, variable, cure)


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
