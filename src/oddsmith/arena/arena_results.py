"""`Oddsmith.arena`: replays and results."""

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class ArenaResults:
    _settings: Settings
    _ledger: Ledger
