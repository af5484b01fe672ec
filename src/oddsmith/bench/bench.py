"""`Oddsmith.bench`. Modules load when they are used, as most bring numpy."""

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class Bench:
    """Each method returns what the `bench` command of the same name prints with `--json`."""

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings, self._ledger = settings, ledger
