"""`Oddsmith.arena`. Modules load when they are used."""

from oddsmith.arena.arena_results import ArenaResults
from oddsmith.arena.arena_running import ArenaRunning
from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class Arena(ArenaRunning, ArenaResults):
    """Each method returns what the `arena` command of the same name prints with `--json`."""

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings, self._ledger = settings, ledger
