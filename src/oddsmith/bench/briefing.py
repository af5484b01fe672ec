"""A round as forecasters meet it: as of its due date, with prices only for the tracks that may."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

from oddsmith.bench.rounds import quotes
from oddsmith.core.benchmark import Item, Key, Quote
from oddsmith.core.brief import Brief
from oddsmith.core.errors import BadInput
from oddsmith.core.kinds.binary import BinaryQuestion
from oddsmith.core.question import Resolver
from oddsmith.core.request import Request
from oddsmith.core.series import Series
from oddsmith.core.times import end_of, now
from oddsmith.forecasters.base import Forecaster
from oddsmith.ledger import Ledger
from oddsmith.runs.briefs import Briefer
from oddsmith.sources.series import read_cached

#: The sources whose rows are Yes if the value on their day is above that on the due date.
_RISES = ("dbnomics", "fred", "yfinance")


def request_for(item: Item) -> Request:
    """A backtest at the deadline, or live until then."""
    deadline = end_of(item.round)
    return Request(question=item.posed(), forecast_as_of=deadline if deadline < now() else None)


class RowBriefer:
    """Forecasters that cost nothing are asked row by row, as plain binary questions."""

    def __init__(self, ledger: Ledger, clock: datetime, series_dir: Path | None = None) -> None:
        self._ledger, self._clock, self._briefer = ledger, clock, Briefer(ledger)
        self._files = {} if series_dir is None else _series_files(series_dir)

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
        terms, series = whole.question, self._series(item, whole)
        binary = BinaryQuestion.model_construct(
            text=terms.text, criteria=terms.criteria, background=terms.background
        )
        for key in item.keys():  # noqa: SIM118
            known["question_id"] = row = key.id
            if item.is_market:
                known["market_price"] = self._price(row, reader, whole.market_price)
            else:
                known["question"] = binary.model_copy(update=_dated(item, key.day, terms.text))
            if series and key.day:
                rise = Resolver(
                    series=series.name, date=key.day, comparison=">", against_date=item.round
                )
                known["series"] = series._replace(asked=rise)
            yield key, whole.model_copy(update=known)

    def _series(self, item: Item, brief: Brief) -> Series | None:
        if item.source not in _RISES or not (path := self._files.get(item.external_id)):
            return None
        series = read_cached(path)
        is_undated = not any(observation.published for observation in series.observations)
        # A close is out at once. A statistic is dated by its period, long before it is released.
        if brief.backtest and is_undated and item.source != "yfinance":
            return series.known_at(brief.fence - series.known_at(brief.fence).release_lag)
        return series.known_at(brief.fence)

    def _price(self, row: str, reader: Forecaster, frozen: float | None) -> float | None:
        """Two reference forecasters are defined by later prices than the question set gives."""
        when = {"imputed": "on_due", "naive": "day_before"}.get(reader.identity.name)
        if when and reader.identity.kind == "baseline":
            later: float | None = getattr(self.quotes.get(row), when, None)
            return frozen if later is None else later
        return frozen


def _series_files(folder: Path) -> dict[str, Path]:
    """By the id of the question that each is named after."""
    if not (files := {path.stem: path for path in folder.glob("*.[cC][sS][vV]")}):
        raise BadInput(
            f"{folder} is not a folder of CSV files. Name each after its question, as DGS10.csv."
        )
    return files


def _dated(item: Item, day: date | None, wordless: str) -> dict[str, object]:
    return {"text": item.asked(day) or wordless, "resolution_date": day}
