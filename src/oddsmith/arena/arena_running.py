"""`Oddsmith.arena`: running it."""

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class ArenaRunning:
    _settings: Settings
    _ledger: Ledger
