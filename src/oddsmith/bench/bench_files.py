"""`Oddsmith.bench`: files in and out."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings

if TYPE_CHECKING:
    from oddsmith.bench.importing import ImportedSets
    from oddsmith.bench.loading import Fetched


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
