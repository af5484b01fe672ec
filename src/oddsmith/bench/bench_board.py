"""`Oddsmith.bench`: the leaderboard."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from oddsmith.bench.selection import Selection, Wanted
from oddsmith.core.errors import located
from oddsmith.core.times import now, read_day
from oddsmith.ledger import Ledger
from oddsmith.settings import Settings

if TYPE_CHECKING:
    from oddsmith.bench.standings import Board


class BenchBoard:
    _settings: Settings
    _ledger: Ledger

    def board(
        self,
        board: str = "tournament",
        *,
        panel: str | Path | None = None,
        rounds: Selection | Wanted = (),
        raw: bool = False,
        partial: bool = False,
        replicates: int = 1_999,
        seed: int = 0,
        today: date | str | None = None,
    ) -> "Board":
        """Rank the ledger's forecasters, or those of a `panel` file, by ForecastBench's rules."""
        from oddsmith.bench.board import board_of_file, board_of_ledger
        from oddsmith.bench.rules import Rules

        with located("today"):
            day = now().date() if today is None else read_day(today)
        rules = Rules(
            board=board.strip().casefold().replace("-", "_"),
            raw=raw,
            partial=partial,
            replicates=replicates,
            seed=seed,
            today=day,
        )
        if panel is not None:
            return board_of_file(Path(panel), rules, Selection.of(rounds))
        return board_of_ledger(self._ledger, rules, Selection.of(rounds))
