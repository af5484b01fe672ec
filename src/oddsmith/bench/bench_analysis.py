"""`Oddsmith.bench`: looking into runs. Every figure here is raw and local."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from oddsmith.bench.selection import Selection, Wanted
from oddsmith.ledger import Ledger
from oddsmith.settings import Settings

if TYPE_CHECKING:
    from oddsmith.bench.analysis import Analysis
    from oddsmith.bench.catalogue import Dossier, Listings
    from oddsmith.bench.pairing import Pairing
    from oddsmith.bench.pins import Pins
    from oddsmith.bench.side_by_side import Runs


class BenchAnalysis:
    _settings: Settings
    _ledger: Ledger

    def runs(
        self,
        forecasters: str | Sequence[str] = (),
        rounds: Selection | Wanted = (),
        *,
        shared: bool = False,
    ) -> "Runs":
        """These forecasters, or all. `shared` scores only the rows that they all answered."""
        from oddsmith.bench.side_by_side import side_by_side
        from oddsmith.bench.study import Study

        names = [forecasters] if isinstance(forecasters, str) else forecasters
        return side_by_side(Study.read(self._ledger, rounds), names, shared)

    def analysis(
        self, forecaster: str, rounds: Selection | Wanted = (), *, worst: int = 10
    ) -> "Analysis":
        """One run by source, horizon and round, its calibration, and its `worst` questions."""
        from oddsmith.bench.analysis import analysed
        from oddsmith.bench.study import Study

        study = Study.read(self._ledger, rounds)
        return analysed(self._ledger, study, study.find(forecaster), worst)

    def compare(self, a: str, b: str, rounds: Selection | Wanted = ()) -> "Pairing":
        """A against B on the resolved rows that both answered, with intervals by family."""
        from oddsmith.bench.pairing import paired
        from oddsmith.bench.study import Study

        study = Study.read(self._ledger, rounds)
        return paired(study, study.find(a), study.find(b))

    def questions(
        self,
        words: str = "",
        rounds: Selection | Wanted = (),
        *,
        status: str | None = None,
        order: str = "newest",
        limit: int = 50,
        offset: int = 0,
    ) -> "Listings":
        """Those whose wording or id has all the words. `hardest` is by the runs' mean Brier."""
        from oddsmith.bench.catalogue import search

        return search(self._ledger, words, Selection.of(rounds), status, order, limit, offset)

    def question(self, round: date, source: str, external_id: str) -> "Dossier":
        """One question of one round, with everyone's forecasts by horizon."""
        from oddsmith.bench.catalogue import dossier

        return dossier(self._ledger, round, source, external_id)

    def pins(self) -> "Pins":
        """The files that all of this rests on, each by its hash."""
        from oddsmith.bench.pins import pins

        return pins(self._ledger)
