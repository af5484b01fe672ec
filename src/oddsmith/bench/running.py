"""Putting rounds to forecasters. What one has answered, it is never asked again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from oddsmith.bench.briefing import RowBriefer, request_for
from oddsmith.bench.results import BenchRun, summary
from oddsmith.bench.rounds import items_of, known_rounds
from oddsmith.bench.selection import FETCH, Selection
from oddsmith.core.benchmark import Item
from oddsmith.core.errors import BadInput, quoted
from oddsmith.core.records import Forecast, Place
from oddsmith.core.times import now
from oddsmith.forecasters.base import DurableForecaster, Forecaster, Panelist
from oddsmith.ledger import Ledger, scorable
from oddsmith.runs import asking
from oddsmith.runs.lineups import line_up
from oddsmith.runs.plans import Lineup, Task, as_failure, as_forecast, contest_of
from oddsmith.runs.results import Asked, Estimate, Watcher
from oddsmith.settings import Settings


@dataclass
class Contest:
    """Some rounds' questions, and who is to answer them."""

    settings: Settings
    ledger: Ledger
    items: list[Item]
    panel: list[Panelist]

    def estimate(self) -> Estimate:
        return asking.estimate(self.settings, self.ledger, self._lineups())

    def run(
        self, concurrency: int | None, max_cost: float | None, watch: Watcher | None
    ) -> BenchRun:
        rows = {key.id for item in self.items for key in item.keys()}  # noqa: SIM118
        before = [len(rows & self._on_record(member)[0]) for member in self.panel]
        asked = Asked()
        if lineups := self._lineups():
            asked = asking.ask(
                self.settings,
                self.ledger,
                lineups,
                concurrency=concurrency,
                max_cost=max_cost,
                watch=watch,
            )
        for member in self.panel:
            if isinstance(member, Forecaster):
                self._answer_at_once(member)
        return summary(self.ledger, self.items, [m.identity for m in self.panel], asked, before)

    def _lineups(self) -> list[Lineup]:
        """One for each paid answer. Alone, so that no pool of them is made."""
        lineups: list[Lineup] = []
        for member in self.panel:
            if isinstance(member, DurableForecaster):
                answered, _ = self._on_record(member)
                unanswered = (i for i in self.items if i.text and i.keys()[0].id not in answered)
                lineups += [(request_for(item), [member]) for item in unanswered]
        return lineups

    def _on_record(self, member: Panelist) -> tuple[set[str], set[str]]:
        """The rows that this very version has answered, live or since, and those it failed on."""
        records = scorable.read(self.ledger)
        made = records.forecasts
        own = np.array([who.id == member.identity.id for who in records.forecasters], bool)
        at = np.flatnonzero(own[made["forecaster"]])
        rows, failed = (
            records.questions["id"][made["question"][at]],
            np.isnan(made["probability"][at]),
        )
        return set(rows[~failed]), set(rows[failed])

    def _answer_at_once(self, member: Forecaster) -> None:
        forecasts = list(self._judged(member, *self._on_record(member)))
        self.ledger.append([member.identity, *forecasts])

    def _judged(
        self, member: Forecaster, answered: set[str], failed: set[str]
    ) -> Iterator[Forecast]:
        clock, author = now(), member.identity
        briefer = RowBriefer(self.ledger, clock)
        for item in self.items:
            if answered and all(key.id in answered for key in item.keys()):  # noqa: SIM118
                continue
            request = request_for(item)
            contest = contest_of(request, clock)
            for _, brief in briefer.briefs(item, request, member):
                if (row := brief.question_id) in answered:
                    continue
                try:
                    judgement = member.judge(brief)
                except Exception as error:  # one forecaster's fault must not lose the batch
                    judgement = as_failure(error, self.settings)
                task = Task(0, Place(row, author.id, contest), attempt=int(row in failed))
                forecast = as_forecast(task, author, brief, judgement)
                if forecast.answer or row not in failed:  # one failure on record says enough
                    yield forecast


def set_up(
    settings: Settings,
    ledger: Ledger,
    panel: Sequence[Panelist],
    selection: Selection,
    track: str | None,
) -> Contest:
    if track not in (None, "autonomous", "assisted"):
        raise BadInput(f"{quoted(track)} is not a track. Use autonomous or assisted.")
    items = selection.within([items_of(ledger, d) for d in selection.among(known_rounds(ledger))])
    if not any(item.text for item in items) and any(
        isinstance(m, DurableForecaster) for m in panel
    ):
        raise BadInput(f"a model needs the questions, and we have only their outcomes. {FETCH}")
    shown = [
        m.with_price() if track == "assisted" or (m.prefers_price and not track) else m
        for m in panel
    ]
    # A research team takes its shape from one request, so that it is one version throughout.
    [(_, members)] = line_up(settings, ledger, [request_for(_plain(items[0]))], shown)
    return Contest(settings, ledger, items, list(members))


def _plain(item: Item) -> Item:
    return item.model_copy(update={"text": "", "criteria": "", "rules": ""})
