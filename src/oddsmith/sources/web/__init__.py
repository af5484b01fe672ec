"""Search, pages, series and prices from the web, as they stood at an instant where possible."""

from oddsmith.sources.web.client import Web
from oddsmith.sources.web.services import MARKET_VENUES, PROBED, SourceInfo, by_default, catalogue

__all__ = ["MARKET_VENUES", "PROBED", "SourceInfo", "Web", "by_default", "catalogue"]
