"""`Oddsmith.bench`. Modules load when they are used, as most bring numpy."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from oddsmith.bench.bench_analysis import BenchAnalysis
from oddsmith.bench.bench_board import BenchBoard
from oddsmith.bench.bench_files import BenchFiles
from oddsmith.bench.selection import Selection, Wanted
from oddsmith.forecasters.base import Panelist
from oddsmith.ledger import Ledger
from oddsmith.runs.results import Estimate, Watcher
from oddsmith.settings import Settings

if TYPE_CHECKING:
    from oddsmith.bench.recipe import Recipe
    from oddsmith.bench.results import BenchRun
    from oddsmith.bench.rounds import Rounds
    from oddsmith.bench.running import Contest


class Bench(BenchFiles, BenchBoard, BenchAnalysis):
    """Each method returns what the `bench` command of the same name prints with `--json`."""

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings, self._ledger = settings, ledger

    def rounds(self) -> "Rounds":
        from oddsmith.bench.rounds import survey

        return survey(self._ledger)

    def run(
        self,
        forecasters: str | Sequence[str | Panelist],
        rounds: Selection | Wanted,
        *,
        track: str | None = None,
        series: str | Path | None = None,
        concurrency: int | None = None,
        max_cost: float | None = None,
        watch: Watcher | None = None,
    ) -> "BenchRun":
        """Put rounds to forecasters as of each due date. `assisted` shows them market prices.

        `series` is a folder of CSV files, each named by a question's id.
        """
        return self._contest(forecasters, rounds, track, series).run(concurrency, max_cost, watch)

    def estimate(
        self,
        forecasters: str | Sequence[str | Panelist],
        rounds: Selection | Wanted,
        *,
        track: str | None = None,
    ) -> Estimate:
        """What `run` would be likely to spend. Nothing is called or recorded."""
        return self._contest(forecasters, rounds, track).estimate()

    def recipe(
        self,
        round: str | date = "latest",
        model: str | None = None,
        *,
        max_cost: float | None = None,
        series: str | Path | None = None,
        execute: bool = False,
        concurrency: int | None = None,
        watch: Watcher | None = None,
    ) -> "Recipe":
        """Plan, or with `execute` make, the best forecasts of one round that the cap allows."""
        from oddsmith.bench.recipe import Planner

        planner = Planner(self._settings, self._ledger, round, model, max_cost, series)
        return planner.execute(concurrency, watch) if execute else planner.plan()

    def _contest(
        self,
        forecasters: str | Sequence[str | Panelist],
        rounds: Selection | Wanted,
        track: str | None,
        series: str | Path | None = None,
    ) -> "Contest":
        from oddsmith.bench.running import set_up

        chosen = [forecasters] if isinstance(forecasters, str) else forecasters
        return set_up(self._settings, self._ledger, chosen, Selection.of(rounds), track, series)
