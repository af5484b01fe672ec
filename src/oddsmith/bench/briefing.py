"""A round as forecasters meet it: as of its due date, with prices only for the tracks that may."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

from oddsmith.bench.rounds import quotes
from oddsmith.core.benchmark import Item, Key, Quote
from oddsmith.core.brief import Brief
from oddsmith.core.kinds.binary import BinaryQuestion
from oddsmith.core.request import Request
from oddsmith.core.times import end_of, now
from oddsmith.forecasters.base import Forecaster
from oddsmith.ledger import Ledger
from oddsmith.runs.briefs import Briefer


def request_for(item: Item) -> Request:
    """A backtest at the deadline, or live until then."""
    deadline = end_of(item.round)
    return Request(question=item.posed(), forecast_as_of=deadline if deadline < now() else None)


class RowBriefer:
    """Forecasters that cost nothing are asked row by row, as plain binary questions."""

    def __init__(self, ledger: Ledger, clock: datetime, series_dir: Path | None = None) -> None:
        self._ledger, self._clock, self._briefer = ledger, clock, Briefer(ledger)
        self._series_dir = series_dir

    @cached_property
    def quotes(self) -> dict[str, Quote]:
        return quotes(self._ledger)

    def briefs(
        self, item: Item, request: Request, reader: Forecaster
    ) -> Iterator[tuple[Key, Brief]]:
        past = request.backtest_time(self._clock)
        whole = self._briefer.brief(request, reader, past or self._clock, past is not None)
        # The question has the item's prose, with any odds in it cut out.
        hidden = {"criteria": "", "rules": "", "background": ""}
        if item.is_market and whole.market_price is None:
            hidden["freeze_value"] = ""
        known: dict[str, object] = {"item": item.model_copy(update=hidden)}
        terms = whole.question
        binary = BinaryQuestion.model_construct(
            text=terms.text, criteria=terms.criteria, background=terms.background
        )
        for key in item.keys():  # noqa: SIM118
            known["question_id"] = row = key.id
            if item.is_market:
                known["market_price"] = self._price(row, reader, whole.market_price)
            else:
                known["question"] = binary.model_copy(update=_dated(item, key.day, terms.text))
            yield key, whole.model_copy(update=known)

    def _price(self, row: str, reader: Forecaster, frozen: float | None) -> float | None:
        """Two reference forecasters are defined by later prices than the question set gives."""
        when = {"imputed": "on_due", "naive": "day_before"}.get(reader.identity.name)
        if when and reader.identity.kind == "baseline":
            later: float | None = getattr(self.quotes.get(row), when, None)
            return frozen if later is None else later
        return frozen


def _dated(item: Item, day: date | None, wordless: str) -> dict[str, object]:
    return {"text": item.asked(day) or wordless, "resolution_date": day}
