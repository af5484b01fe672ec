"""`Oddsmith.bench`: files in and out."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, cast

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings

if TYPE_CHECKING:
    from oddsmith.bench.bench import Bench
    from oddsmith.bench.importing import ImportedSets
    from oddsmith.bench.loading import Fetched
    from oddsmith.bench.submitting import Submitted
    from oddsmith.bench.validating import Validation


class BenchFiles:
    _settings: Settings
    _ledger: Ledger

    def fetch(self, from_dir: str | Path | None = None, *, force: bool = False) -> "Fetched":
        """Load question sets, resolution sets and leaderboards, downloading them by default.

        A bad file raises, once the others are loaded. `force` lets an older copy stand.
        """
        from oddsmith.bench.fetching import fetch

        folder = None if from_dir is None else Path(from_dir).expanduser()
        return fetch(self._settings, self._ledger, folder, force)

    def import_files(self, paths: str | Path | Sequence[str | Path]) -> "ImportedSets":
        """Record submissions and processed forecast sets: all of them, or none."""
        from oddsmith.bench.importing import import_files

        named = [paths] if isinstance(paths, str | Path) else paths
        return import_files(self._ledger, [Path(path).expanduser() for path in named])

    def submit(
        self,
        round: str | date,
        forecaster: str,
        *,
        organization: str,
        model: str,
        model_organization: str,
        out: str | Path | None = None,
        partial: bool = False,
        reasoning: bool = False,
    ) -> "Submitted":
        """Write a forecaster's answers as the official file: to `out`, or in it if it is a folder.

        One that costs nothing is first run on the round, if it has not been.
        """
        from oddsmith.bench.submitting import Submitter

        def run(name: str, due: date) -> str:
            return cast("Bench", self).run(name, due, max_cost=0).forecasters[0].name

        author = (organization, model, model_organization)
        submitter = Submitter(self._settings, self._ledger, run)
        return submitter.submit(round, forecaster, author, out, partial, reasoning)

    def validate(self, path: str | Path) -> "Validation":
        """Every fault in a submission, checked against its round's question set."""
        from oddsmith.bench.validating import validate

        return validate(self._ledger, Path(path).expanduser())
