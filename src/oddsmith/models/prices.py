"""What a model charges: the user's figure, or else the table bundled with genai-prices."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from genai_prices import types as table
from genai_prices.data_snapshot import get_snapshot

from oddsmith.core.base import canonical
from oddsmith.core.calls import ModelChoice, Prompt
from oddsmith.core.times import now
from oddsmith.models.endpoints import Provider
from oddsmith.models.names import searches_the_web
from oddsmith.settings import Settings

_TABLE_IDS = {
    "openai": "openai",
    "anthropic": "anthropic",
    "xai": "x-ai",
    "openrouter": "openrouter",
    "google": "google",
    "vertex": "google",
}
_SNAPSHOT = re.compile(r"[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$")

# Tokens that a server adds: its chat template, and its own words about the schema.
_ADDED_PER_CALL = 512
_ADDED_PER_MESSAGE = 16
# Rules of thumb, for estimates only.
_TYPICAL_BYTES_PER_TOKEN = 4
_TYPICAL_OUTPUT_TOKENS = 500


class Tariff:
    """One model's prices, in US dollars."""

    def __init__(self, price: table.ModelPrice) -> None:
        self._price = price

    def cost(
        self, input_tokens: int, output_tokens: int, cache_read: int = 0, cache_write: int = 0
    ) -> float:
        if cache_read + cache_write > input_tokens:  # they are parts of it, so the server is wrong
            cache_read = cache_write = 0
        price = self._price
        charges = (
            (price.input_mtok, input_tokens - cache_read - cache_write),
            (price.cache_read_mtok or price.input_mtok, cache_read),
            (price.cache_write_mtok or price.input_mtok, cache_write),
            (price.output_mtok, output_tokens),
        )
        # `calc_price` gives the same, but spends 0.3 ms validating the table on each call.
        return float(
            sum(table.calc_unit_price(rate, count, input_tokens, 10**6) for rate, count in charges)
        )

    def ceiling(self, prompt: Prompt, max_tokens: int) -> float:
        """No token is shorter than a byte, and a cache write is the dearest kind of input."""
        tokens = _size(prompt) + _ADDED_PER_CALL + _ADDED_PER_MESSAGE * len(prompt.messages)
        return max(self.cost(tokens, max_tokens), self.cost(tokens, max_tokens, cache_write=tokens))

    def estimate(self, prompt: Prompt, max_tokens: int) -> float:
        tokens = _size(prompt) // _TYPICAL_BYTES_PER_TOKEN
        return self.cost(tokens, min(max_tokens, _TYPICAL_OUTPUT_TOKENS))


def find_tariff(model: ModelChoice, provider: Provider, settings: Settings) -> Tariff | None:
    if own := settings.prices.get(str(model)) or settings.prices.get(model.name):
        rates = {"input_mtok": Decimal(str(own.input)), "output_mtok": Decimal(str(own.output))}
        return Tariff(table.ModelPrice(**rates))
    if searches_the_web(model):  # it also charges for searches and the pages that they add
        return None
    listed = _listing(model.name.lower(), provider)
    if listed is None:
        return None
    price = listed.get_prices(now())
    # The table leaves a price blank both when it is nothing and when it is not by the token.
    known = (price.input_mtok and price.output_mtok) or model.name.endswith(":free")
    return Tariff(price) if known else None


def _listing(name: str, provider: Provider) -> table.ModelInfo | None:
    """The table also matches by prefix, which would price `x-fast` as `x`; we do not."""
    seller = _seller(provider)
    listed = seller.find_model(name) if seller else None
    if seller is None or listed is None:
        return None
    spellings = {listed.id.lower(), *_aliases(listed.match)}
    if name in spellings:
        return listed
    undated = {_SNAPSHOT.sub("", spelling) for spelling in spellings}
    return listed if seller.id != "openrouter" and _SNAPSHOT.sub("", name) in undated else None


def _seller(provider: Provider) -> table.Provider | None:
    """By address if the table knows it. Any other is taken for a proxy, at list prices."""
    with suppress(LookupError):
        return get_snapshot().find_provider(None, None, provider.base_url)
    if provider.name in _TABLE_IDS:
        return get_snapshot().find_provider(None, _TABLE_IDS[provider.name], None)
    return None


def _aliases(match: table.MatchLogic) -> Iterator[str]:
    if isinstance(match, table.ClauseEquals):
        yield match.equals.lower()
    elif isinstance(match, table.ClauseOr):
        for clause in match.or_:
            yield from _aliases(clause)


def _size(prompt: Prompt) -> int:
    texts = [canonical(prompt.reply_schema), *(message.text for message in prompt.messages)]
    return sum(len(text.encode(errors="replace")) for text in texts)
