"""Building briefs. Forecasters see nothing else, so this is where leaks are stopped."""

from datetime import datetime
from functools import cache
from pathlib import Path

from oddsmith.core.brief import Brief
from oddsmith.core.kinds import load_question
from oddsmith.core.request import Request
from oddsmith.forecasters.base import Panelist
from oddsmith.ledger import Ledger
from oddsmith.sources.series import read_series

#: How the outcome will be read, what others think of it, and where it could be looked up.
_WITHHELD = {"resolver", "market", "external_id", "source", "family", "tags"}


class Briefer:
    def __init__(self, ledger: Ledger) -> None:
        self._tally = cache(ledger.tally)
        self._series = cache(read_series)

    def brief(self, request: Request, reader: Panelist, as_of: datetime, backtest: bool) -> Brief:
        brief = Brief(
            question_id=request.question.id,
            question=load_question(request.question.model_dump(exclude=_WITHHELD)),
            as_of=as_of,
            backtest=backtest,
            evidence_as_of=request.evidence_as_of,
            cutoff_date=request.cutoff_date,
        )
        known: dict[str, object] = {}
        if reader.uses_history:
            known["history"] = self._tally(brief.fence)
        if request.series:
            series = self._series(Path(request.series), request.series_column)
            known["series"] = series.known_at(brief.fence)
        market = request.question.market
        if market and reader.identity.track in ("assisted", "market"):
            # An undated price is today's, which a backtest may not see.
            seen_in_time = market.price_as_of <= as_of if market.price_as_of else False
            known["market_price"] = market.price if seen_in_time or not backtest else None
        return brief.model_copy(update=known)
